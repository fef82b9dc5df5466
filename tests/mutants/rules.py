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
        "fuse/write.c",
        ("write-sees-overlap", "vectors",
         "!swap && has_hazard(", "false && has_hazard("),
        ("write-sees-gathered-source", "vectors",
         "port->kind == CG_PORT_SOURCE || !plan->nested", "!plan->nested"),
        ("write-sees-repeated-elements", "vectors",
         "|| !plan->nested ||", "||"),
        ("write-sees-other-imports", "vectors",
         "if (start >= high ||", "if (port->buffer != buffer || start >= high ||"),
        ("overlap-takes-a-temporary", "vectors",
         "if (*first == NULL && hazard)", "if (false)"),
        ("readers-precede-write", "vectors",
         "*first = cg_find_reader(target, plan->root, hazard ? 0 : flat.stamp);", "*first = NULL;"),
        ("pending-target-precedes-write", "vectors",
         "*first = swap && !plan->whole ? target : NULL;", "*first = NULL;"),
        ("swap-copies-the-border", "vectors",
         "if (status == CG_OK && !plan->whole) {", "if (false) {"),
        ("exported-memory-is-never-swapped", "vectors",
         "(swap || !target->buffer->exposed)", "true"),
        ("write-starts-again-after-another", THREADS,
         "status == CG_RETRY && cg_fuse_writes == writes", "status == CG_RETRY"),
        ("write-is-counted", THREADS,
         "cg_fuse_writes++;", ""),
    ),
    *_rules(
        "fuse/defer.c",
        ("write-that-reads-exported-memory-runs-at-once", "boxes",
         "&& cg_storage_is_exposed(input->storage)", "&& false"),
        ("write-that-can-fault-runs-at-once", "boxes",
         "if (cg_op_can_fault(call->op))", "if (false)"),
        ("deferred-box-does-not-wrap", "boxes",
         "if (f->start[d] + f->inner[d] > f->outer[d])", "if (false)"),
        ("deferred-box-has-no-gaps", "boxes",
         "return bytes == cg_itemsize(region->dtype) && offset == 0;", "return true;"),
        ("deferred-write-keeps-to-its-box", "boxes",
         "if (f->inner[d] != f->outer[d] &&", "if (false &&"),
        ("deferred-write-stays-in-its-operands", FENCED,
         "const bool fits = wanted.low >= 0", "const bool fits = true || wanted.low >= 0"),
    ),
    *_rules(
        "fuse/claim.c",
        ("claim-evaluates-its-array", "vectors",
         "if (value->node != NULL) return value;", ""),
        ("readers-precede-claim", "vectors",
         "claim->writes ? cg_find_reader(value, NULL, 0) : NULL", "NULL"),
        ("claim-looks-again", THREADS,
         "!= NULL; ready = false)", "!= NULL;)"),
        ("claim-is-counted", THREADS,
         "cg_fuse_writes += claims[i].writes;", ""),
        ("claim-orders-streams", STREAMS,
         "cg_buffer_use(claims[i].array->storage->value->buffer, stream, claims[i].writes)",
         "CG_OK"),
        ("export-counts-as-a-write", "vectors",
         '.writes = true, .why = "exported"', '.why = "exported"'),
        ("export-marks-the-memory", "vectors",
         "claim.buffer->exposed = true;", ""),
    ),
    *_rules(
        "fuse/scatter.c",
        ("readers-precede-scatter", "vectors",
         "cg_find_reader(written, root, 0)", "NULL"),
        ("pending-target-precedes-scatter", "vectors",
         "written->node != NULL ? written :", ""),
        ("scatter-is-counted", THREADS,
         "cg_fuse_writes++;", ""),
    ),
    *_rules(
        "fuse/record.c",
        ("reads-of-exported-memory-run-at-once", "vectors",
         "|| reads_exposed_memory(value->node)", ""),
    ),
    *_rules(
        "fuse/readers.c",
        ("indirect-readers-count", "vectors",
         "reader : climb(reader, root, kept, stamp)", "reader : NULL"),
        ("unchecked-indices-count-as-readers", "vectors",
         "|| value->checker != NULL || cg_list_empty(&value->readers)", ""),
        ("another-threads-scatter-is-no-reader", THREADS,
         "if (reader->node->op == CG_OP_SCATTER)", "if (false)"),
    ),
    *_rules(
        "fuse/evaluate.c",
        ("only-orphans-are-recycled", "vectors",
         "|| !cg_value_is_orphan(value)", ""),
        ("recycling-is-element-for-element", "aliasing",
         "|| load->offset != store->offset || cg_itemsize(load->dtype) != cg_itemsize(store->dtype)"
         " || memcmp(load->strides, store->strides, (size_t)program->ndim * sizeof(int64_t)) != 0",
         ""),
        ("recycled-memory-is-read-once", "aliasing",
         "if (i != index && program->ports[i].buffer == load->buffer)", "if (false)"),
        ("recycled-memory-has-no-other-reader", "vectors",
         "return cg_find_reader(value, flat->root, flat->stamp) == NULL;", "return true;"),
    ),
    *_rules(
        "fuse/flatten.c",
        ("retyped-view-evaluates-its-base", "exact",
         "|| value->dtype != dtype)", ")"),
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
        "launch/fused.c",
        ("kernel-notes-what-it-writes", STREAMS,
         "program->ports[i].kind == CG_PORT_STORE));", "false));"),
    ),
    *_rules(
        "launch/scatter.c",
        ("scatter-notes-its-target", STREAMS,
         "CG_TRY(cg_buffer_use(buffer, stream, true));", ""),
    ),
    *_rules(
        "launch/border.c",
        ("border-notes-what-it-reads", STREAMS,
         "CG_TRY(cg_buffer_use(from, stream, false));", ""),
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
