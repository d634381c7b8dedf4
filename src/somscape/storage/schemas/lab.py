"""What a model file holds of the classes in `somscape.lab`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema(
        "cluster-classifier",
        "lab:ClusterClassifier",
        "map n_groups method weighted on scale class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ map_ groups_ outputs_",
        optional="feature_names_in_",
    ),
    Schema(
        "linear-classifier",
        "lab:LinearClassifier",
        "class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "linear-regressor",
        "lab:LinearRegressor",
        "random_state",
        fitted="n_features_in_ scaler_ target_ trend_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "table-model",
        "lab:TableModel",
        "name model target preparation aggregator reading background quality trials",
    ),
    Schema("target", "lab:Target", "name classes labels numeric column cuts"),
]
