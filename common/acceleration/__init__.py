"""Decorators that accelerate a course function, each by a proved property of its arguments."""

lazy from mlclass.common.acceleration.affine_steps import batch_descent_steps
lazy from mlclass.common.acceleration.batched_fmincg import batch_classifiers
lazy from mlclass.common.acceleration.batched_smo import batch_grid_search
lazy from mlclass.common.acceleration.blocks import evaluate_in_blocks, evaluate_rows_in_blocks
lazy from mlclass.common.acceleration.cluster_sums import sum_clusters_by_column
lazy from mlclass.common.acceleration.column_major import use_column_major
lazy from mlclass.common.acceleration.exact import solve_by_least_squares
lazy from mlclass.common.acceleration.fixed_point import stop_at_fixed_point
lazy from mlclass.common.acceleration.implicit_ones import keep_ones_implicit
lazy from mlclass.common.acceleration.logistic_terms import fuse_logistic_terms
lazy from mlclass.common.acceleration.nearest_centroid import prefilter_centroids, reuse_prefilter
lazy from mlclass.common.acceleration.prefix_fits import batch_prefix_fits
lazy from mlclass.common.acceleration.qr_reduction import (
    reduce_by_qr,
    reduce_learning_curve_by_qr,
    reduce_validation_curve_by_qr,
)
lazy from mlclass.common.acceleration.rated_entries import restrict_to_rated_entries
lazy from mlclass.common.acceleration.ridge_path import batch_penalties
lazy from mlclass.common.acceleration.symmetric import use_symmetric_svd

__all__ = [
    "batch_classifiers",
    "batch_descent_steps",
    "batch_grid_search",
    "batch_penalties",
    "batch_prefix_fits",
    "evaluate_in_blocks",
    "evaluate_rows_in_blocks",
    "fuse_logistic_terms",
    "keep_ones_implicit",
    "prefilter_centroids",
    "reduce_by_qr",
    "reduce_learning_curve_by_qr",
    "reduce_validation_curve_by_qr",
    "restrict_to_rated_entries",
    "reuse_prefilter",
    "solve_by_least_squares",
    "stop_at_fixed_point",
    "sum_clusters_by_column",
    "use_column_major",
    "use_symmetric_svd",
]
