//! One schedule. A handler moves only when it is chosen, by a few round trips to Postgres at a time,
//! so it can be overtaken or killed between any two of them, inside a transaction too.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    pin::Pin,
    sync::{Arc, atomic::Ordering::SeqCst},
    task::Poll,
    time::Duration,
};

use chrono::{DateTime, Utc};
use fanout::{Delivery, Job, RunState, Runner, Trigger, ledger};
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::{
    Subject,
    queue::{Body, MAX_RECEIVES, Message, UnreliableQueue},
};
use crate::support::Db;

const TURNS: usize = 90;
const MAX_HANDLERS: usize = 4;

/// A handler that has not moved after this long is taken to be waiting for another's lock.
const TIME_LIMIT: Duration = Duration::from_millis(25);

/// How often each thing was done.
pub type Faults = BTreeMap<&'static str, usize>;

struct Handler {
    /// Answers whether it succeeded.
    work: Pin<Box<dyn Future<Output = bool>>>,
    message: Option<Message>,
}

pub struct Schedule<'a, J: Job> {
    seed: u64,
    random: StdRng,
    db: &'a Db,
    subject: &'a Subject<J>,
    faults: &'a mut Faults,
    runner: Arc<Runner<J>>,
    queue: Arc<UnreliableQueue>,
    handlers: Vec<Handler>,
    due: DateTime<Utc>,
}

impl<'a, J: Job> Schedule<'a, J> {
    pub fn new(seed: u64, db: &'a Db, subject: &'a Subject<J>, faults: &'a mut Faults) -> Self {
        let (random, runner) = (StdRng::seed_from_u64(seed), (subject.runner)(db));
        let (queue, handlers) = Default::default();
        Self { seed, random, db, subject, faults, runner, queue, handlers, due: db.clock.now() }
    }

    pub async fn play(mut self) {
        self.trigger_on_schedule();
        for _ in 0..TURNS {
            let done = self.take_turn().await;
            *self.faults.entry(done).or_default() += 1;
            let holds = self.db.one(self.subject.invariant).await;
            assert_eq!(holds, "t", "seed {}: a good row went missing", self.seed);
        }
        *self.faults.entry("send failed").or_default() += *self.queue.failed_sends.lock().unwrap();
        self.recover().await;
    }

    async fn take_turn(&mut self) -> &'static str {
        let (has_room, waiting) = (self.handlers.len() < MAX_HANDLERS, self.waiting());
        let handler = self.random.random_range(0..self.handlers.len().max(1));
        let message = self.random.random_range(0..waiting.max(1));
        match self.random.random_range(0..100) {
            0..18 if has_room && waiting > 0 => {
                self.deliver(message);
                "delivered"
            }
            18..26 if self.handlers.len() + 1 < MAX_HANDLERS && waiting > 0 => {
                let copy = self.queue.waiting.lock().unwrap()[message].clone();
                self.queue.waiting.lock().unwrap().push(copy);
                self.deliver(waiting);
                self.deliver(message);
                "duplicated"
            }
            26..28 if waiting > 0 => {
                self.queue.waiting.lock().unwrap().remove(message);
                "dropped"
            }
            28..33 if !self.handlers.is_empty() => {
                self.end(handler, false);
                "killed"
            }
            33..35 => {
                *self.queue.fails_after.lock().unwrap() = Some(self.random.random_range(0..4));
                "send set to fail"
            }
            35..37 => {
                self.db.outputs.is_down.fetch_not(SeqCst);
                "outputs switched"
            }
            37..42 if has_room => {
                self.db.clock.advance([1, 5, 20, 70][self.random.random_range(0..4)]);
                self.tick();
                "clock moved"
            }
            42..45 if has_room => {
                if self.random.random() {
                    self.due = self.db.clock.now();
                }
                self.trigger_on_schedule();
                "triggered"
            }
            45..49 if has_room => {
                let request = (self.subject.request)(self.random.random_bool(0.25));
                self.trigger(Trigger::Manual { request, supersede: true });
                "overlapped"
            }
            _ if self.handlers.is_empty() => "idle",
            _ => {
                let steps = [1, 3, 8, 15, 40, 200][self.random.random_range(0..6)];
                self.advance(handler, steps).await;
                "advanced"
            }
        }
    }

    /// The faults end. EventBridge, SQS and the timer do their part, and an operator redrives.
    async fn recover(&mut self) {
        *self.queue.fails_after.lock().unwrap() = None;
        self.db.outputs.is_down.store(false, SeqCst);
        self.trigger_on_schedule();
        self.settle().await;

        let dead = std::mem::take(&mut *self.queue.dead.lock().unwrap());
        let fresh = dead.into_iter().map(|message| Message { receives: 0, ..message });
        self.queue.waiting.lock().unwrap().extend(fresh);
        self.settle().await;

        let runs = ledger::newest(self.db.pool(), Some(J::NAME), 100).await.unwrap();
        let last = runs.iter().find(|run| !run.dry_run).unwrap().id;
        self.runner.send_unfinished(last, &*self.queue).await.unwrap();
        self.settle().await;
        self.db.clock.advance(5);
        self.tick();
        self.settle().await;
        let state = ledger::find(self.db.pool(), last).await.unwrap().unwrap().state;
        assert_eq!(state, RunState::Complete, "seed {}", self.seed);
    }

    async fn settle(&mut self) {
        while !self.handlers.is_empty() || self.waiting() > 0 {
            if self.handlers.is_empty() {
                self.deliver(0);
            }
            for handler in (0..self.handlers.len()).rev() {
                self.advance(handler, usize::MAX).await;
            }
        }
    }

    fn waiting(&self) -> usize {
        self.queue.waiting.lock().unwrap().len()
    }

    fn start<Work: Future<Output = bool> + 'static>(
        &mut self,
        message: Option<Message>,
        work: impl FnOnce(Arc<Runner<J>>, Arc<UnreliableQueue>) -> Work,
    ) {
        let work = Box::pin(work(self.runner.clone(), self.queue.clone()));
        self.handlers.push(Handler { work, message });
    }

    fn trigger_on_schedule(&mut self) {
        self.trigger(Trigger::Schedule { time: self.due, request: (self.subject.request)(false) });
    }

    fn trigger(&mut self, trigger: Trigger<J::Request>) {
        self.start(None, async move |runner, queue| {
            runner.schedule(&trigger, &*queue).await.is_ok()
        });
    }

    fn tick(&mut self) {
        self.start(None, async |runner, queue| runner.tick(&*queue).await.is_ok());
    }

    fn deliver(&mut self, position: usize) {
        let mut message = self.queue.waiting.lock().unwrap().remove(position);
        message.receives += 1;
        let Message { body, receives } = message.clone();
        let delivery =
            Delivery { is_last_try: receives >= MAX_RECEIVES, time_limit: Duration::MAX };
        self.start(Some(message), async move |runner, queue| match body {
            Body::Shard(shard) => runner.work(&shard, delivery, &*queue).await.is_ok(),
            Body::Finalise(run) => runner.finalise(run).await.is_ok(),
        });
    }

    async fn advance(&mut self, handler: usize, mut steps: usize) {
        let work = &mut self.handlers[handler].work;
        let mut retry_policy = Box::pin(tokio::time::sleep(TIME_LIMIT));
        let ended = poll_fn(|context| {
            steps -= 1;
            match work.as_mut().poll(context) {
                Poll::Ready(succeeded) => Poll::Ready(Some(succeeded)),
                Poll::Pending if steps == 0 || retry_policy.is_elapsed() => Poll::Ready(None),
                Poll::Pending => {
                    retry_policy.set(tokio::time::sleep(TIME_LIMIT));
                    retry_policy.as_mut().poll(context).map(|()| None)
                }
            }
        });
        if let Some(succeeded) = ended.await {
            self.end(handler, succeeded);
        }
    }

    fn end(&mut self, handler: usize, succeeded: bool) {
        if let Some(message) = self.handlers.remove(handler).message.filter(|_| !succeeded) {
            self.queue.give_back(message);
        }
    }
}
