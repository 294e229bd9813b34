//! A queue that keeps no order, and whose sends can fail part-way.

use std::sync::Mutex;

use async_trait::async_trait;
use fanout::{BoxError, FinaliseMessage, Queue, RunId, ShardMessage};

pub const MAX_RECEIVES: u32 = 3;

#[derive(Clone, Debug)]
pub enum Body {
    Shard(ShardMessage),
    Finalise(RunId),
}

#[derive(Clone, Debug)]
pub struct Message {
    pub body: Body,
    pub receives: u32,
}

#[derive(Default)]
pub struct UnreliableQueue {
    pub waiting: Mutex<Vec<Message>>,
    pub dead: Mutex<Vec<Message>>,
    /// If set, so many more messages go before a send fails.
    pub fails_after: Mutex<Option<usize>>,
    pub failed_sends: Mutex<usize>,
}

impl UnreliableQueue {
    /// A message whose handler failed or died.
    pub fn give_back(&self, message: Message) {
        let queue = if message.receives < MAX_RECEIVES { &self.waiting } else { &self.dead };
        queue.lock().unwrap().push(message);
    }

    fn send(&self, body: Body) -> Result<(), BoxError> {
        let mut fails_after = self.fails_after.lock().unwrap();
        if fails_after.take_if(|left| *left == 0).is_some() {
            *self.failed_sends.lock().unwrap() += 1;
            return Err("the send failed".into());
        }
        *fails_after = fails_after.map(|left| left - 1);
        self.waiting.lock().unwrap().push(Message { body, receives: 0 });
        Ok(())
    }
}

#[async_trait]
impl Queue for UnreliableQueue {
    async fn send_shards(&self, messages: &[ShardMessage]) -> Result<(), BoxError> {
        messages.iter().try_for_each(|message| self.send(Body::Shard(message.clone())))
    }

    async fn send_finalise(&self, message: &FinaliseMessage) -> Result<(), BoxError> {
        self.send(Body::Finalise(message.run_id))
    }
}
