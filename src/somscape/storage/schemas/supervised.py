"""What a model file holds of the classes in `somscape.supervised`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema(
        "backprop-classifier",
        "supervised:BackpropClassifier",
        "hidden epochs rate momentum penalty class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "backprop-regressor",
        "supervised:BackpropRegressor",
        "hidden epochs rate momentum penalty random_state",
        fitted="n_features_in_ scaler_ target_ trend_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "game-classifier",
        "supervised:GAMEClassifier",
        "n_models kinds width population generations max_layers patience max_rows n_jobs class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ networks_ readout_ feature_importances_",
        optional="feature_names_in_",
    ),
    Schema(
        "game-regressor",
        "supervised:GAMERegressor",
        "n_models kinds width population generations max_layers patience max_rows n_jobs random_state",
        fitted="n_features_in_ scaler_ target_ trend_ networks_ readout_ feature_importances_",
        optional="feature_names_in_",
    ),
    Schema(
        "gmdh-classifier",
        "supervised:GMDHClassifier",
        "width max_layers patience break_through folds max_rows n_jobs class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ networks_ readout_ feature_importances_",
        optional="feature_names_in_",
    ),
    Schema(
        "gmdh-regressor",
        "supervised:GMDHRegressor",
        "width max_layers patience break_through folds max_rows n_jobs random_state",
        fitted="n_features_in_ scaler_ target_ trend_ networks_ readout_ feature_importances_",
        optional="feature_names_in_",
    ),
    Schema(
        "growing-rbf-classifier",
        "supervised:GrowingRBFClassifier",
        "max_units dimension epochs interval winner_rate neighbor_rate output_rate decay refit scale "
        "class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ edges_ codebook_ widths_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "growing-rbf-regressor",
        "supervised:GrowingRBFRegressor",
        "max_units dimension epochs interval winner_rate neighbor_rate output_rate decay refit scale "
        "random_state",
        fitted="n_features_in_ scaler_ target_ trend_ edges_ codebook_ widths_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "lvq-classifier",
        "supervised:LVQClassifier",
        "rule n_prototypes start rate epochs steps window epsilon scale class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ prototype_classes_ codebook_ omega_ sharpness_",
        optional="feature_names_in_",
    ),
    Schema(
        "map-classifier",
        "supervised:MapClassifier",
        "map smooth scale class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ map_ outputs_ prior_",
        optional="feature_names_in_",
    ),
    Schema(
        "map-regressor",
        "supervised:MapRegressor",
        "map smooth scale random_state",
        fitted="n_features_in_ scaler_ target_ trend_ map_ outputs_ prior_",
        optional="feature_names_in_",
    ),
    Schema("network", "supervised:Network", "n_features kinds inputs weights low high"),
    Schema(
        "perceptron-classifier",
        "supervised:PerceptronClassifier",
        "hidden epochs penalty class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "perceptron-regressor",
        "supervised:PerceptronRegressor",
        "hidden epochs penalty random_state",
        fitted="n_features_in_ scaler_ target_ trend_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "rbf-classifier",
        "supervised:RBFClassifier",
        "n_units centers basis width least_width normalize output scale class_weight random_state",
        fitted="n_features_in_ scaler_ classes_ class_weight_ codebook_ widths_ weights_",
        optional="feature_names_in_",
    ),
    Schema(
        "rbf-regressor",
        "supervised:RBFRegressor",
        "n_units centers basis width least_width normalize scale random_state",
        fitted="n_features_in_ scaler_ target_ trend_ codebook_ widths_ weights_",
        optional="feature_names_in_",
    ),
]
