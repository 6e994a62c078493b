//! The list of workloads, with how each is sampled and what it aims for.

use crate::scenario::{
    FAMILIES, FAMILY, FRAGMENTS, HEAVY, HUGE, LARGE, PER_FRAGMENT, SMALL, SYSTEMS, VILLAGE,
};

/// How a workload is sampled and judged.
#[derive(Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    /// What a value is the cost of.
    pub unit: &'static str,
    /// How many units one pass covers.
    pub units: usize,
    /// Passes in one sample of [`Clock::repeat`](crate::clock::Clock::repeat), to dwarf reading the clock.
    pub passes: usize,
    /// Samples in one round.
    pub samples: usize,
    /// The least acceptable ratio of the best peer's cost to Sinew's.
    pub target: Option<f64>,
    /// Peers that are reported but left out of the ratio.
    pub bystanders: &'static [&'static str],
}

const SPARSE_SET_PEERS: &[&str] = &["shipyard", "sparsey"];

macro_rules! workloads {
    ($($id:ident $name:literal, $unit:literal, $units:expr, $passes:literal, $samples:literal, $target:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Workload { $($id),* }

        impl Workload {
            pub const ALL: &[Self] = &[$(Self::$id),*];

            /// Whether it measures features together, and so has its cases in [`together`](crate::together).
            pub fn is_combined(self) -> bool {
                self as usize > Self::Load as usize
            }

            pub fn spec(self) -> Spec {
                // Sparse sets have no tables to fragment.
                let bystanders = if self == Self::Fragmented { SPARSE_SET_PEERS } else { &[] };
                match self {
                    $(Self::$id => Spec {
                        name: $name,
                        unit: $unit,
                        units: $units,
                        passes: $passes,
                        samples: $samples,
                        target: $target,
                        bystanders,
                    }),*
                }
            }
        }
    };
}

// Name, unit, units a pass, passes a sample, samples a round, target.
workloads! {
    Spawn              "spawn",               "ns/entity", SMALL,                    1,  7, Some(2.0);
    SpawnBatch         "spawn_batch",         "ns/entity", SMALL,                    1,  9, Some(1.5);
    Iterate10k         "iterate_10k",         "ns/entity", SMALL,                    50, 9, Some(3.0);
    Iterate1m          "iterate_1m",          "ns/entity", HUGE,                     1,  9, Some(1.2);
    Fragmented         "fragmented",          "ns/entity", FRAGMENTS * PER_FRAGMENT, 20, 9, Some(1.3);
    AddRemoveTable     "add_remove_table",    "ns/entity", SMALL,                    1,  5, Some(1.8);
    AddRemoveSparse    "add_remove_sparse",   "ns/entity", SMALL,                    1,  7, Some(1.0);
    Get                "get",                 "ns/get",    LARGE,                    1,  7, Some(1.0);
    Despawn            "despawn",             "ns/entity", SMALL,                    1,  5, Some(1.2);
    Changed            "changed",             "ns/frame",  1,                        1, 31, Some(15.0);
    CommandsSpawn      "commands_spawn",      "ns/entity", SMALL,                    1,  7, Some(2.0);
    CommandsInsert     "commands_insert",     "ns/entity", SMALL,                    1,  7, Some(1.5);
    ScheduleEmpty      "schedule_empty",      "ns/system", SYSTEMS,                  30, 7, Some(1.5);
    ScheduleTiny       "schedule_tiny",       "ns/system", SYSTEMS,                  20, 7, Some(1.2);
    Parallel           "parallel",            "ns/entity", HEAVY,                    1,  5, Some(1.0);
    Memory             "memory",              "B/entity",  HUGE,                     1,  1, Some(0.95);
    Swarm              "swarm",               "ns/entity", HUGE,                     1,  9, Some(1.0);
    HierarchyBuild     "hierarchy_build",     "ns/entity", FAMILIES * (FAMILY + 1),  1,  1, Some(2.0);
    HierarchyPropagate "hierarchy_propagate", "ns/child",  FAMILIES * FAMILY,        1,  9, Some(1.5);
    HierarchyDespawn   "hierarchy_despawn",   "ns/entity", FAMILIES * (FAMILY + 1),  1,  1, Some(2.5);
    Instantiate        "instantiate",         "ns/entity", SMALL,                    1,  5, Some(2.0);
    InstantiateBatch   "instantiate_batch",   "ns/entity", SMALL,                    1,  7, Some(4.0);
    SnapshotFull       "snapshot_full",       "ns/entity", LARGE,                    1,  5, Some(4.0);
    RestoreFull        "restore_full",        "ns/entity", LARGE,                    1,  5, Some(4.0);
    RollbackClustered  "rollback_clustered",  "ns/entity", LARGE,                    1,  7, Some(100.0);
    RollbackScattered  "rollback_scattered",  "ns/entity", LARGE,                    1,  7, Some(15.0);
    GetWorld           "get_world",           "ns/get",    LARGE,                    1,  7, None;
    SpawnColumns       "spawn_columns",       "ns/entity", SMALL,                    1,  9, None;
    Save               "save",                "ns/entity", HUGE,                     1,  1, Some(1.0);
    Load               "load",                "ns/entity", HUGE,                     1,  1, Some(1.0);

    // The features together. Rollback frames and checksums:
    RollbackFrame100   "rollback_frame_100",  "ns/entity", SMALL / 100,              300, 9, Some(1.0);
    RollbackFrame1k    "rollback_frame_1k",   "ns/entity", SMALL / 10,               90, 9, Some(1.0);
    RollbackFrame      "rollback_frame",      "ns/entity", SMALL,                    18, 9, Some(1.2);
    RollbackFrame100k  "rollback_frame_100k", "ns/entity", LARGE,                    3,  9, Some(1.2);
    Resimulate         "resimulate",          "ns/entity", SMALL,                    3,  9, Some(1.2);
    RollbackWide       "rollback_wide",       "ns/entity", SMALL,                    9,  9, Some(1.0);
    RollbackMixed      "rollback_mixed",      "ns/entity", SMALL,                    9,  9, Some(1.0);
    RollbackOwned      "rollback_owned",      "ns/entity", SMALL,                    1,  9, Some(1.0);
    RollbackTables     "rollback_tables",     "ns/entity", SMALL / 10,               45, 9, Some(1.0);
    ChecksumQuiet      "checksum_quiet",      "ns/entity", LARGE,                    1, 31, Some(20.0);

    // Tracked writes and indexes:
    MutAll              "mut_all",                "ns/entity", LARGE, 1, 7, Some(1.0);
    MutAll4             "mut_all_4",              "ns/entity", LARGE, 1, 7, Some(1.0);
    MutAll16            "mut_all_16",             "ns/entity", LARGE, 1, 7, Some(1.0);
    MutAllFor           "mut_all_for",            "ns/entity", LARGE, 1, 7, Some(1.0);
    MutAllParallel      "mut_all_parallel",       "ns/entity", LARGE, 1, 7, Some(1.0);
    MutAllSparse        "mut_all_sparse",         "ns/entity", LARGE, 1, 7, Some(1.0);
    MutSome             "mut_some",               "ns/entity", LARGE, 1, 7, Some(1.0);
    MutSome4            "mut_some_4",             "ns/entity", LARGE, 1, 7, Some(1.0);
    MutSome16           "mut_some_16",            "ns/entity", LARGE, 1, 7, Some(1.0);
    MutSomeFor          "mut_some_for",           "ns/entity", LARGE, 1, 7, Some(1.0);
    MutFrame            "mut_frame",              "ns/entity", LARGE, 1, 7, Some(1.0);
    GetMutTracked       "get_mut_tracked",        "ns/get",    LARGE, 1, 7, Some(1.0);
    GetMutTracked4      "get_mut_tracked_4",      "ns/get",    LARGE, 1, 7, Some(1.0);
    GetMutTracked16     "get_mut_tracked_16",     "ns/get",    LARGE, 1, 7, Some(1.0);
    GetMutTrackedWorld  "get_mut_tracked_world",  "ns/get",    LARGE, 1, 7, Some(1.0);
    GetMutTrackedSparse "get_mut_tracked_sparse", "ns/get",    LARGE, 1, 7, Some(1.0);
    ChangedHalf         "changed_half",           "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedTables       "changed_tables",         "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedSomeTables   "changed_some_tables",    "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedDerived      "changed_derived",        "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedWith         "changed_with",           "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedWithout      "changed_without",        "ns/entity", LARGE, 1, 7, Some(1.0);
    ChangedGet          "changed_get",            "ns/get",    LARGE, 1, 7, Some(1.0);
    Index               "index",                  "ns/entity", LARGE, 1, 7, Some(0.8);
    IndexAll            "index_all",              "ns/entity", LARGE, 1, 7, Some(0.8);
    IndexCrowded        "index_crowded",          "ns/entity", LARGE, 1, 7, Some(0.8);
    IndexStill          "index_still",            "ns/get",    LARGE, 1, 7, Some(0.8);

    // Sparse joins, look-ups and trees:
    SparseJoin1        "sparse_join_1",       "ns/entity", LARGE,                    20, 7, Some(1.0);
    SparseJoin10       "sparse_join_10",      "ns/entity", LARGE,                    4,  7, Some(1.0);
    SparseJoin50       "sparse_join_50",      "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinWith     "sparse_join_with",    "ns/entity", LARGE,                    4,  7, Some(1.0);
    SparseJoinWithout1 "sparse_join_without_1", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinWithout10 "sparse_join_without_10", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinWithout50 "sparse_join_without_50", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinOption   "sparse_join_option",  "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinHas      "sparse_join_has",     "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinTwo      "sparse_join_two",     "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinChurn    "sparse_join_churn",   "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinWithoutChurn "sparse_join_without_churn", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinChurn50  "sparse_join_churn_50", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinOptionChurn "sparse_join_option_churn", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinSmall    "sparse_join_small",   "ns/entity", 300,                      400, 7, Some(1.0);
    SparseJoinTables   "sparse_join_tables",  "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinWithoutTables "sparse_join_without_tables", "ns/entity", LARGE,                    2,  7, Some(1.0);
    SparseJoinContains  "sparse_join_contains",   "ns/get",    LARGE, 1, 7, Some(1.0);
    SparseJoinGet      "sparse_join_get",     "ns/get", LARGE,                    1,  7, Some(1.0);
    GetManyTables      "get_many_tables",     "ns/get",    LARGE,                    1,  7, Some(1.0);
    GetManyTables3     "get_many_tables_3",   "ns/get",    LARGE,                    1,  7, Some(1.0);
    GetManyTablesWorld "get_many_tables_world", "ns/get",    LARGE,                    1,  7, Some(1.0);
    GetManyTablesWorld2 "get_many_tables_world_2", "ns/get",    LARGE,                    1,  7, Some(1.0);
    GetManyTablesGeneric "get_many_tables_generic", "ns/get",    LARGE,                    1,  7, Some(1.0);
    UpWide             "up_wide",             "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpBushy            "up_bushy",            "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpDeep             "up_deep",             "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpScattered        "up_scattered",        "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpChurn            "up_churn",            "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpChurnBushy       "up_churn_bushy",      "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpChurnDeep        "up_churn_deep",       "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpChurnScattered   "up_churn_scattered",  "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpElsewhere        "up_elsewhere",        "ns/entity", LARGE,                    1,  7, Some(1.0);
    UpSmall            "up_small",            "ns/entity", 300,                      200, 7, Some(1.0);
    UpBusy             "up_busy",             "ns/entity", LARGE,                    4,  7, Some(1.0);
    UpBusyDeep         "up_busy_deep",        "ns/entity", LARGE,                    4,  7, Some(1.0);
    Nearest            "nearest",             "ns/entity", LARGE,                    1,  7, Some(1.0);
    NearestChurn       "nearest_churn",       "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeWide        "cascade_wide",        "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeBushy       "cascade_bushy",       "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeDeep        "cascade_deep",        "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeScattered   "cascade_scattered",   "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeChurn       "cascade_churn",       "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeChurnBushy  "cascade_churn_bushy", "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeChurnDeep   "cascade_churn_deep",  "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeChurnScattered "cascade_churn_scattered", "ns/entity", LARGE,                    1,  7, Some(1.0);
    CascadeSmall       "cascade_small",       "ns/entity", 300,                      200, 7, Some(1.0);
    CascadeBusy        "cascade_busy",        "ns/entity", LARGE,                    4,  7, Some(1.0);
    CascadeBusyBushy   "cascade_busy_bushy",  "ns/entity", LARGE,                    4,  7, Some(1.0);
    CascadeBusyScattered "cascade_busy_scattered", "ns/entity", LARGE,                    4,  7, Some(1.0);
    CascadeBusySmall   "cascade_busy_small",  "ns/entity", 1000,                     100, 7, Some(1.0);

    // Mixed inserts and observers:
    InsertMixedHeld    "insert_mixed_held",   "ns/entity", SMALL,                    1,  5, Some(1.5);
    InsertMixedSparse  "insert_mixed_sparse", "ns/entity", SMALL,                    1,  5, Some(1.5);
    ObserveAddRemove   "observe_add_remove",  "ns/entity", SMALL,                    1,  5, Some(1.2);
    ObserveSparse      "observe_sparse",      "ns/entity", SMALL,                    1,  5, Some(1.2);
    ObserveOverwrite   "observe_overwrite",   "ns/entity", SMALL,                    1,  5, Some(1.2);
    ObserveSpawn       "observe_spawn",       "ns/entity", SMALL,                    1,  5, Some(1.2);
    ObserveBatch       "observe_batch",       "ns/entity", SMALL,                    1,  5, Some(1.2);
    ObserveTrigger     "observe_trigger",     "ns/event",  SMALL,                    1,  7, Some(1.2);

    // Prefab trees and scenes:
    PrefabTree         "prefab_tree",         "ns/entity", SMALL,                    1,  7, Some(1.5);
    PrefabTreeBatch    "prefab_tree_batch",   "ns/entity", SMALL,                    1,  7, Some(1.5);
    PrefabTreeNamed    "prefab_tree_named",   "ns/entity", SMALL,                    1,  7, Some(1.5);
    Scene              "scene",               "ns/entity", SMALL,                    1,  7, Some(0.2);
    SceneNamed         "scene_named",         "ns/entity", SMALL,                    1,  7, Some(0.2);
    ScenePrefabs       "scene_prefabs",       "ns/entity", SMALL,                    1,  7, Some(0.2);

    // Saves:
    SavePlain          "save_plain",          "ns/entity", LARGE,                    1,  5, Some(1.0);
    LoadPlain          "load_plain",          "ns/entity", LARGE,                    1,  5, Some(1.0);
    SaveMixed          "save_mixed",          "ns/entity", LARGE,                    1,  3, Some(1.0);
    LoadMixed          "load_mixed",          "ns/entity", LARGE,                    1,  3, Some(1.0);
    SaveMaps           "save_maps",           "ns/entity", LARGE,                    1,  3, Some(1.0);
    LoadMaps           "load_maps",           "ns/entity", LARGE,                    1,  3, Some(1.0);
    SaveSmall          "save_small",          "ns/entity", VILLAGE,                  1, 99, Some(1.0);
    LoadSmall          "load_small",          "ns/entity", VILLAGE,                  1, 99, Some(1.0);
    SaveTables         "save_tables",         "ns/entity", LARGE,                    1,  3, Some(1.0);
    LoadTables         "load_tables",         "ns/entity", LARGE,                    1,  3, Some(1.0);
    SaveLinks          "save_links",          "ns/entity", LARGE,                    1,  3, Some(1.0);
    LoadLinks          "load_links",          "ns/entity", LARGE,                    1,  3, Some(1.0);
    SaveAged           "save_aged",           "ns/entity", LARGE,                    1,  3, Some(1.0);
    LoadAged           "load_aged",           "ns/entity", LARGE,                    1,  3, Some(1.0);
    SaveTerrain        "save_terrain",        "ns/tile",   LARGE,                    1,  5, Some(1.0);
    LoadTerrain        "load_terrain",        "ns/tile",   LARGE,                    1,  5, Some(1.0);
    // Deltas:
    Delta              "delta",               "ns/entity", LARGE,                    1, 25, Some(1.5);
    DeltaClustered     "delta_clustered",     "ns/entity", LARGE,                    1, 25, Some(1.5);
    DeltaMost          "delta_most",          "ns/entity", LARGE,                    1,  9, Some(1.5);
    DeltaBytes         "delta_bytes",         "B/entity",  LARGE,                    1,  3, Some(1.0);
    DeltaMostBytes     "delta_most_bytes",    "B/entity",  LARGE,                    1,  3, Some(1.0);

    // Deltas:

    // Joins:
    Join               "join",                "ns/ship",   SMALL,                    5,  7, Some(1.0);

    // Run-time types:
    Dynamic           "dynamic",            "ns/entity", LARGE,                    8,  9, Some(0.5);
    DynamicSmall      "dynamic_small",      "ns/entity", SMALL,                   64,  9, Some(0.5);
    DynamicFields     "dynamic_fields",     "ns/entity", SMALL,                   64,  9, Some(0.5);
    DynamicFragmented "dynamic_fragmented", "ns/entity", FRAGMENTS * PER_FRAGMENT, 32,  9, Some(0.5);
}
