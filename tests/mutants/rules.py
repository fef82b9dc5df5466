"""The ordering rules, each with the edit that takes it out and the judge that must notice.

A judge is a family of generated programs, or one of those below.
"""

from dataclasses import dataclass

from .scratch import Edit

STREAMS = "streams"  # That family, on a GPU or on a cpu device whose streams are made late.
GPU_ONLY = "gpu"  # That family too, but the cpu device's exchanges name no stream.
FENCED = "fenced"  # The family "boxes", on a cpu device whose arrays lie against fences.
THREADS = "threads"  # tests/robustness/test_threads.py, since a generated program has one thread.


@dataclass(frozen=True)
class Rule:
    name: str
    judge: str
    edit: Edit


def _rules(file, *rows):
    return [Rule(name, judge, Edit(file, old, new)) for name, judge, old, new in rows]


# fmt: off
RULES = [
    *_rules(
        "exec/write.c",
        ("write-to-exported-memory-runs-at-once", "vectors",
         'if (value->exposed) urgency = "writes shared memory";', ""),
        ("exported-memory-is-never-swapped", "vectors",
         "whole &= !cg_storage_is_exposed(to->storage);", ""),
        ("write-sees-other-imports", "vectors",
         "if (may_alias(call, to->storage) &&", "if (false &&"),
    ),
    *_rules(
        "exec/claim.c",
        ("readers-precede-claim", "vectors",
         "claims[i].writes ? cg_find_reader(claims[i].array->storage->value) : NULL", "NULL"),
        ("claim-orders-streams", STREAMS,
         "cg_buffer_use(claims[i].array->storage->value->buffer, stream, claims[i].writes)",
         "CG_OK"),
        ("export-counts-as-a-write", "vectors",
         '.writes = true, .why = "exported"', '.why = "exported"'),
        ("export-marks-the-memory", "vectors",
         "claim.buffer->exposed = true;", ""),
    ),
    *_rules(
        "exec/record.c",
        ("reads-of-exported-memory-run-at-once", "vectors",
         'return "reads shared memory";', "return NULL;"),
    ),
    *_rules(
        "ops/copy.c",
        ("only-self-assignment-is-skipped", "vectors",
         "|| input->offset != to->layout.offset", ""),
    ),
    *_rules(
        "ops/scatter.c",
        ("scatter-copies-its-own-memory", "vectors",
         "array->storage == target->storage ||", ""),
        ("scatter-copies-other-imports", "vectors",
         "(cg_storage_is_exposed(array->storage) && cg_storage_is_exposed(target->storage))",
         "false"),
    ),
    *_rules(
        "ops/user_map.c",
        ("user-kernel-sees-overlap", "vectors",
         "*clash = find_clash(map, &space, claim_of);", ""),
    ),
    *_rules(
        "ops/compact.c",
        ("exported-mask-is-not-cached", "vectors",
         "if (!bytes->exposed)", "if (true)"),
        ("cached-mask-has-the-same-start", "vectors",
         "known->offset != mask->layout.offset ||", ""),
        ("cached-mask-has-the-same-length", "vectors",
         "|| known->bytes != work->size", ""),
    ),
    *_rules(
        "ops/foreign.c",
        ("import-follows-the-producer", GPU_ONLY,
         "if (foreign->follows)", "if (false)"),
    ),
    *_rules(
        "python/interop/exchange.c",
        ("consumer-follows-the-export", GPU_ONLY,
         "cg_handle_follow((*stream)->device, handle, (*stream)->handle)", "CG_OK"),
    ),
    *_rules(
        "python/runtime/current.c",
        ("with-block-follows-the-outer-stream", STREAMS,
         "(follows && cg_py_check(", "(false && cg_py_check("),
    ),
    *_rules(
        "runtime/buffer.c",
        ("write-drops-the-cached-mask", "vectors",
         "if (writes) drop_summary(buffer);", ""),
        ("import-marks-the-memory", "vectors",
         "(*buffer)->exposed = true;", ""),
        ("read-waits-for-the-writer", STREAMS,
         "CG_TRY(follow(stream, &(cg_use){.stream = buffer->writer.stream,"
         " .epoch = buffer->written}));", ""),
        ("write-waits-for-the-writer", STREAMS,
         "const cg_use *use = &buffer->writer;", "const cg_use *use = buffer->writer.next;"),
        ("write-waits-for-readers", STREAMS,
         "use != NULL; use = use->next) CG_TRY(follow(", "use != NULL; use = NULL) CG_TRY(follow("),
        ("another-read-renews-the-use", STREAMS,
         "reader->epoch = stream->epoch;", ""),
        ("the-writers-read-renews-the-use", STREAMS,
         "buffer->writer.epoch = stream->epoch;", ""),
        ("another-write-renews-the-use", STREAMS,
         "if (writes) buffer->written = stream->epoch;", ""),
        ("fresh-memory-may-still-be-in-use", STREAMS,
         ".writer = {.stream = stream, .epoch = stream->epoch}};",
         ".writer = {.stream = stream}};"),
        ("reuse-waits-for-other-streams", STREAMS,
         "busy = true;", ""),
        ("reuse-waits-for-its-events", STREAMS,
         "if (!has_drained(buffer, wait))", "if (false)"),
        ("reuse-waits-for-foreign-streams", GPU_ONLY,
         "cg_cuda_follow_all(device, heir->handle);", ""),
    ),
    *_rules(
        "runtime/stream.c",
        ("only-blocking-streams-follow-null", STREAMS,
         "(leader->handle == NULL && stream->blocking)", "leader->handle == NULL"),
        ("null-follows-only-blocking-streams", STREAMS,
         "(stream->handle == NULL && leader->blocking)", "stream->handle == NULL"),
    ),
    *_rules(
        "runtime/stream_wait.c",
        ("work-after-a-wait-is-not-over", STREAMS,
         "const uint64_t epoch = ++stream->epoch;", "const uint64_t epoch = stream->epoch + 1;"),
    ),
    *_rules(
        "runtime/transfer.c",
        ("upload-follows-a-download", STREAMS,
         "bool direct = pinned != NULL && pinned->buffer != NULL;", "bool direct = false;"),
        ("pinned-memory-outlives-its-download", STREAMS,
         "CG_TRY(cg_pinned_use(pinned, stream));", ""),
    ),
    *_rules(
        "runtime/ring.c",
        ("ring-waits-for-its-copies", STREAMS,
         "if (empty) {", "if (true) {"),
    ),
    *_rules(
        "runtime/staging.c",
        ("staging-waits-for-its-copies", STREAMS,
         "slot->busy = !done;", "slot->busy = !done && !job->uploads;"),
    ),
]
# fmt: on
