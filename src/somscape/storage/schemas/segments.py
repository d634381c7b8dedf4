"""What a model file holds of the classes in `somscape.segments`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema("column-report", "segments:ColumnReport", "name label kind role missing note"),
    Schema("fact", "segments:Fact", "column text phrase here overall"),
    Schema(
        "histogram",
        "segments:Histogram",
        "name label kind role bins values edges counts sums squares center held_out squared_weights",
    ),
    Schema("matching", "segments:Matching", "counts shares_before names"),
    Schema("outcome", "segments:Outcome", "column level value low high overall"),
    Schema("outlier-scorer", "segments:OutlierScorer", "remoteness usual limit mean optimism tails rarity"),
    Schema(
        "partition",
        "segments:Partition",
        "units segments natural importance explained explained_shuffled steadiness top",
    ),
    Schema("rule", "segments:Rule", "text sql precision recall"),
    Schema(
        "segment",
        "segments:Segment",
        "number name size share facts rule steadiness significance outcomes typical warnings named totals",
    ),
    Schema(
        "segmenter",
        "segments:Segmenter",
        "n_segments map method columns ignore describe target kinds weights prepare row_weights total "
        "settings random_state",
        fitted="map_ encoding_ reading_ outcome_columns_ partitions_=found_ n_segments_=n_found_ edited_ resamples_ "
        "verdict_=found_verdict_ warnings_=found_warnings_ lineage_ has_gaps_ histograms_ totals_ outlier_scorer_ "
        "unusual_ errors_ density_ title_ n_rows_ notes_ readings_ preparation_ settings_text_ n_features_in_ "
        "weight_column_",
        optional="feature_names_in_ unit_means_ field_",
    ),
    Schema("unusual-row", "segments:Unusual", "index unit score columns"),
]
