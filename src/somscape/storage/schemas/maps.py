"""What a model file holds of the classes in `somscape.maps`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema("tree-branches", "maps:Branches", "fanout splits vectors hits last_rows step error"),
    Schema("checkpoint", "maps:Checkpoint", "fingerprint state"),
    Schema(
        "evolving-tree",
        "maps:EvolvingTree",
        "max_units fanout threshold epochs steps rate radius n_jobs random_state",
        fitted="n_features_in_ max_units_ steps_ threshold_ codebook_ branches_ geometry_ labels_ hits_",
        optional="field_ feature_names_in_",
    ),
    Schema("geometry", "maps:Geometry", "positions edges kind shape wrap corners"),
    Schema(
        "growing-cell-structures",
        "maps:GrowingCellStructures",
        "max_units dimension epochs steps interval winner_rate neighbor_rate decay min_density "
        "target_error n_jobs random_state",
        fitted="n_features_in_ max_units_ steps_ codebook_ growth_ geometry_ labels_ hits_",
        optional="field_ feature_names_in_",
    ),
    Schema(
        "growing-neural-gas",
        "maps:GrowingNeuralGas",
        "max_units epochs steps interval winner_rate neighbor_rate max_age relief decay patience "
        "target_error n_jobs random_state",
        fitted="n_features_in_ max_units_ steps_ codebook_ growth_ geometry_ labels_ hits_",
        optional="field_ feature_names_in_",
    ),
    Schema("growth", "maps:Growth", "counters facts edges stamps simplices step born error"),
    Schema(
        "multilayer-som",
        "maps:MultilayerSOM",
        "shapes max_units lattice epochs steps rates radii schedule n_jobs random_state",
        fitted="n_features_in_ max_units_ steps_ layers_ codebook_ geometry_ step_ labels_ hits_",
        optional="field_ feature_names_in_",
    ),
    Schema(
        "som",
        "maps:SOM",
        "shape max_units lattice wrap algorithm epochs steps radius rate schedule neighborhood start "
        "metric column_weights shortcut target_error holdout tol checkpoint n_jobs device random_state",
        fitted="n_features_in_ shape_ codebook_ n_steps_ schedule_steps=_schedule_steps geometry_ labels_ "
        "hits_",
        optional="field_ feature_names_in_ unit_labels_ column_names_ field_weights_",
    ),
]
