//! Reading, annotating and redacting one item.

use crate::{
    protocol::*,
    service::{
        Service, connections::Caller, error::invalid, history::Annotation, thread::MAX_LABEL_BYTES,
    },
};

pub(crate) async fn item_read(
    service: &Service,
    caller: &Caller,
    params: ItemReadParams,
) -> Result<ItemReadResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    snapshot.read_item(params, caller.peer().extended_items()).await
}

pub(crate) async fn item_annotate(
    service: &Service,
    caller: &Caller,
    params: ItemAnnotateParams,
) -> Result<ItemAnnotateResponse> {
    if params.pinned.is_none() && params.label.is_none() {
        return Err(invalid("give pinned, label or both"));
    }
    if params.label.iter().flatten().any(|label| label.len() > MAX_LABEL_BYTES) {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("a label takes up to {MAX_LABEL_BYTES} bytes"),
        ));
    }
    let mut draft = service.threads.edit(params.thread_id).await?;
    let (found, branch) =
        draft.snapshot().find_item_anywhere(&params.item_id, params.turn_id.as_ref()).await?;
    if branch.head() != draft.history().head() {
        return Err(invalid(format!(
            "item {} is on a branch that the thread has left; check it out first",
            params.item_id
        )));
    }
    let present = draft.history().annotation(found.spot.depth, &params.item_id).await?;
    let annotation = Annotation {
        pinned: params.pinned.unwrap_or(present.pinned),
        label: params
            .label
            .unwrap_or_else(|| present.label.clone())
            .filter(|label| !label.is_empty()),
    };
    if annotation != present {
        draft.expect(params.expected_seq)?;
        draft.annotate(found.spot.depth, &params.item_id, &annotation).await?;
    }
    Ok(ItemAnnotateResponse { seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn item_redact(
    service: &Service,
    _: &Caller,
    params: ItemRedactParams,
) -> Result<ItemRedactResponse> {
    service.redactor.redact_item(params).await
}
