//! The calls that most conversations are made of.

use super::*;

impl Connection {
    /// Records a turn of this id, where the user says `ID?` and the agent `ID.`. Those are also
    /// the items' ids.
    #[track_caller]
    pub fn exchange(&mut self, thread: &str, id: &str) -> Value {
        let items = [with_id(user(&format!("{id}?"))), with_id(agent_says(&format!("{id}.")))];
        self.call("turn/record", json!({"threadId": thread, "turnId": id, "items": items}))
    }

    /// Starts a thread with an [`exchange`](Self::exchange) for each id.
    #[track_caller]
    pub fn thread_of(&mut self, ids: &[&str]) -> String {
        let thread = self.start_thread();
        for id in ids {
            self.exchange(&thread, id);
        }
        thread
    }

    /// Forks with `params`, and gives the fork's id.
    #[track_caller]
    pub fn fork_of(&mut self, thread: &str, mut params: Value) -> String {
        params["threadId"] = json!(thread);
        text(&self.call("thread/fork", params)["thread"]["id"])
    }

    /// The thread with all its turns.
    #[track_caller]
    pub fn whole(&mut self, thread: &str) -> Value {
        self.call("thread/read", json!({"threadId": thread, "includeTurns": true}))["thread"].take()
    }

    /// What each item of the history says.
    #[track_caller]
    pub fn history(&mut self, thread: &str) -> Vec<String> {
        let thread = self.whole(thread);
        list(&thread["turns"]).iter().flat_map(|turn| list(&turn["items"])).map(gist).collect()
    }

    /// What each item of the context says.
    #[track_caller]
    pub fn context_gist(&mut self, thread: &str) -> Vec<String> {
        list(&self.call("thread/context", json!({"threadId": thread}))["items"])
            .iter()
            .map(gist)
            .collect()
    }

    /// The `data.kind` of a request that must fail.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> String {
        text(&self.call_err(method, params)["data"]["kind"])
    }

    /// Every element of a paged list.
    #[track_caller]
    pub fn all_pages(&mut self, method: &str, mut params: Value) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let mut page = self.call(method, params.clone());
            all.extend_from_slice(list(&page["data"]));
            params["cursor"] = page["nextCursor"].take();
            if params["cursor"].is_null() {
                return all;
            }
        }
    }
}

/// A JSON array's elements.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not an array: {value}"))
}

/// An item's text or summary, or else its type.
pub fn gist(item: &Value) -> String {
    let said = [&item["text"], &item["content"][0]["text"], &item["summary"], &item["type"]];
    said.into_iter().find_map(Value::as_str).unwrap().to_owned()
}

/// The item, with what it says as its id.
pub fn with_id(mut item: Value) -> Value {
    item["id"] = json!(gist(&item));
    item
}

/// Text that does not compress, the same for the same seed.
pub fn noise(seed: usize, bytes: usize) -> String {
    let line = |count| blake3::hash(format!("{seed} {count}").as_bytes()).to_hex().to_string();
    (0..bytes.div_ceil(64)).map(line).collect()
}

impl Home {
    /// The files of the home that hold `marker`, as it is or inside any zstd frame.
    pub fn files_holding(&self, marker: &str) -> Vec<std::path::PathBuf> {
        let holds = |bytes: &[u8]| memchr::memmem::find(bytes, marker.as_bytes()).is_some();
        let holds_packed = |bytes: &[u8]| {
            memchr::memmem::find_iter(bytes, b"\x28\xB5\x2F\xFD").any(|start| {
                let mut unpacked = Vec::new();
                let mut frame = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame();
                // A frame that is split over rows still gives up its beginning.
                drop(std::io::Read::read_to_end(&mut frame, &mut unpacked));
                holds(&unpacked)
            })
        };
        let files = walkdir::WalkDir::new(&self.data)
            .into_iter()
            .flatten()
            .filter(|file| file.file_type().is_file());
        let paths = files.map(walkdir::DirEntry::into_path);
        paths
            .filter(|path| {
                std::fs::read(path).is_ok_and(|bytes| holds(&bytes) || holds_packed(&bytes))
            })
            .collect()
    }
}
