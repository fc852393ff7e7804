use super::*;
use crate::os::threads::Cpus;
use crate::schedule::Order;
use std::sync::mpsc;
use std::time::Duration;

/// Long enough for any machine. Only a test that fails waits for it.
const PATIENCE: Duration = Duration::from_secs(60);

fn pool() -> Pool {
    Pool::new(Cpus::of_process(), || {})
}

fn task(accesses: &[MemoryAccess], jobs: usize, job: impl Fn(usize) + Send + Sync + 'static) -> Task {
    let work = move |numbers: &Numbers| {
        while let Some(number) = numbers.take() {
            job(number);
        }
    };
    Task {
        footprint: accesses.iter().cloned().collect(),
        numbers: Numbers::below(jobs, Order::Ascending),
        work: Box::new(work),
    }
}

fn word(number: usize, writes: bool) -> MemoryAccess {
    MemoryAccess::at(8 * number as u64, 8, writes)
}

#[test]
fn random_tasks_give_what_they_would_in_order() {
    const WORDS: usize = 24;
    let mix = |old: u64, other: u64| old.wrapping_mul(31).wrapping_add(other);
    let pool = pool();
    let mut graph = Graph::new(4);
    let words: Arc<[AtomicU64; WORDS]> = Arc::new(std::array::from_fn(|number| (number as u64).into()));
    let mut expected: [u64; WORDS] = std::array::from_fn(|number| number as u64);
    for step in 0..5000u64 {
        let random = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes()).to_le_bytes().map(usize::from);
        let [source, target] = [random[0] % WORDS, random[1] % WORDS];
        let jobs = 1 + random[2] % 3;
        expected[target] = mix(expected[target], expected[source]);
        let own = words.clone();
        // The last job does the work, so that a task must not end with its first.
        let job = move |number| {
            thread::yield_now();
            if number == jobs - 1 {
                own[target].store(mix(own[target].load(SeqCst), own[source].load(SeqCst)), SeqCst);
            }
        };
        graph.add(&pool, task(&[word(source, false), word(target, true)], jobs, job));
        if random[3] < 4 {
            graph.wait_for(&pool, &word(source, false));
            assert_eq!(words[source].load(SeqCst), expected[source], "at step {step}");
        }
    }
    graph.finish(&pool);
    assert_eq!(words.each_ref().map(|word| word.load(SeqCst)), expected);
}

#[test]
fn a_task_that_shares_nothing_passes_an_earlier_one() {
    let pool = pool();
    let mut graph = Graph::new(2);
    let (sender, receiver) = mpsc::channel();
    let receiver = Mutex::new(receiver);
    let wait = move |_| receiver.lock().recv_timeout(PATIENCE).expect("the second task runs meanwhile");
    graph.add(&pool, task(&[word(0, true), word(2, false)], 1, wait));
    graph.add(&pool, task(&[word(1, true), word(2, false)], 1, move |_| sender.send(()).unwrap()));
    graph.finish(&pool);
}

#[test]
fn a_panic_reaches_the_owner_and_stops_what_depends_on_it() {
    let pool = pool();
    let mut graph = Graph::new(1);
    let runs = Arc::new(AtomicU64::new(0));
    let counted = runs.clone();
    graph.add(&pool, task(&[word(0, true)], 1, |_| resume_unwind(Box::new("broken"))));
    graph.add(&pool, task(&[word(0, false)], 1, move |_| _ = counted.fetch_add(1, SeqCst)));
    let panic = catch_unwind(AssertUnwindSafe(|| graph.finish(&pool))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"broken"));
    assert_eq!(runs.load(SeqCst), 0);
}
