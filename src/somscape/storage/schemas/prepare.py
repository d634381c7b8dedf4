"""What a model file holds of the classes in `somscape.prepare`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema("aggregator", "prepare:Aggregator", "by columns where", fitted="keys_ formulas_ inputs_ reading_"),
    Schema(
        "bin-smoother",
        "prepare:BinSmoother",
        "method bins by",
        fitted="n_features_in_ cuts_ ends_",
        optional="feature_names_in_",
    ),
    Schema(
        "column-filter",
        "prepare:ColumnFilter",
        "method max_missing max_correlation",
        fitted="n_features_in_ support_",
        optional="feature_names_in_",
    ),
    Schema(
        "column-selector",
        "prepare:ColumnSelector",
        "method keep random_state",
        fitted="n_features_in_ support_",
        optional="feature_names_in_",
    ),
    Schema(
        "complete-rows", "prepare:CompleteRows", "", fitted="n_features_in_", optional="feature_names_in_"
    ),
    Schema(
        "discretizer",
        "prepare:Discretizer",
        "method bins cuts names",
        fitted="n_features_in_ cuts_ names_",
        optional="feature_names_in_",
    ),
    Schema(
        "imputer",
        "prepare:Imputer",
        "method value random_state",
        fitted="n_features_in_ statistics_",
        optional="feature_names_in_ regressions_",
    ),
    Schema(
        "outlier-filter",
        "prepare:OutlierFilter",
        "share random_state",
        fitted="n_features_in_",
        optional="feature_names_in_",
    ),
    Schema(
        "preparation",
        "prepare:Preparation",
        "sample drop missing outliers smooth discretize select scale weights project random_state",
        fitted="inputs_ stages_ notes_ outputs_",
        optional="feature_names_in_ reading_ n_features_in_",
    ),
    Schema(
        "projection",
        "prepare:Projection",
        "method keep random_state",
        fitted="n_features_in_ mean_ components_",
        optional="feature_names_in_",
    ),
    Schema(
        "regression-smoother",
        "prepare:RegressionSmoother",
        "strength random_state",
        fitted="n_features_in_ regressions_",
        optional="feature_names_in_",
    ),
    Schema("regressions", "prepare:Regressions", "slopes intercepts means low high"),
    Schema(
        "arcsinh",
        "prepare:Arcsinh",
        "cofactor",
        fitted="n_features_in_ cofactor_",
        optional="feature_names_in_",
    ),
    Schema(
        "rescaler",
        "prepare:Rescaler",
        "method",
        fitted="n_features_in_ scaler_",
        optional="feature_names_in_",
    ),
    Schema(
        "row-sampler",
        "prepare:RowSampler",
        "method size replace random_state",
        fitted="n_features_in_",
        optional="feature_names_in_",
    ),
    Schema("stage", "prepare:Stage", "key step names dropped"),
    Schema("table-preparation", "prepare:TablePreparation", "aggregator steps target reading"),
]
