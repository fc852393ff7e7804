//! Pipeline caches. Routines join one whenever they are compiled, yet two reads must agree unless a call between them
//! changed it. So a read takes a snapshot, which holds until the next creation, merge or submit.

use super::BUILD_UUID;
use crate::runtime::RoutineStore;
use parking_lot::Mutex;
use std::sync::{Arc, LazyLock, Weak};

struct Snapshot {
    submits: u64,
    records: Vec<Vec<u8>>,
}

pub struct PipelineCache {
    store: Arc<RoutineStore>,
    snapshot: Mutex<Option<Snapshot>>,
}

/// A `VkPipelineCacheHeaderVersionOne`: its size, its version, the vendor, the device and the UUID.
static HEADER: LazyLock<Vec<u8>> =
    LazyLock::new(|| [[32, 1, 0, 0].map(u32::to_le_bytes).as_flattened(), &BUILD_UUID].concat());

impl PipelineCache {
    pub fn new(data: &[u8]) -> PipelineCache {
        let store = RoutineStore::load(data.strip_prefix(&HEADER[..]).unwrap_or_default());
        PipelineCache { store: Arc::new(store), snapshot: Mutex::new(None) }
    }

    /// The store for a pipeline that is being created.
    pub fn join(&self) -> Weak<RoutineStore> {
        *self.snapshot.lock() = None;
        Arc::downgrade(&self.store)
    }

    pub fn merge(&self, other: &PipelineCache) {
        self.store.merge(&other.store);
        *self.snapshot.lock() = None;
    }

    /// As many whole records as fit in `room`, and whether that is all. `submits` counts the device's submissions.
    pub fn data(&self, submits: u64, room: usize) -> (Vec<u8>, bool) {
        let mut snapshot = self.snapshot.lock();
        snapshot.take_if(|snapshot| snapshot.submits != submits);
        let snapshot = snapshot.get_or_insert_with(|| Snapshot { submits, records: self.store.records() });
        let mut data = Vec::new();
        for part in std::iter::once(&*HEADER).chain(&snapshot.records) {
            if data.len() + part.len() > room {
                return (data, false);
            }
            data.extend(part);
        }
        (data, true)
    }
}
