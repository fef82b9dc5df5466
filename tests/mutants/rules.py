"""The ordering rules, each with the edit that takes it out and the judge that must notice.

A judge is a family of generated programs, or one of those below.
"""

from dataclasses import dataclass

from .scratch import Edit

STREAMS = "streams"  # That family, on a GPU or on a cpu device whose streams are made late.
GPU_ONLY = "gpu"  # That family too, but the cpu device's exchanges name no stream.
FENCED = "fenced"  # The family "boxes", on a cpu device whose arrays lie against fences.
DIRECT = "direct"  # The tests of single mechanisms, in tests/engine/.
INDEXING = "indexing"  # The tests of indices that may repeat.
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
        ("box-does-not-wrap", "boxes",
         "(k < rank - 1 && to->offset % strides[k]", "(false && to->offset % strides[k]"),
        ("operands-turn-with-the-region", "aliasing",
         "if (input->kind == CG_ARG_VALUE || input->kind == CG_ARG_INDEX) {", "if (false) {"),
    ),
    *_rules(
        "array/tag.c",
        ("known-call-has-equal-lengths", DIRECT,
         "differs |= (a->shape[0] ^ b->shape[0]) | (a->shape[1] ^ b->shape[1]);", ""),
        ("known-call-has-equal-strides", DIRECT,
         "differs |= (a->strides[0] ^ b->strides[0]) | (a->strides[1] ^ b->strides[1]);", ""),
        ("old-tags-are-not-given-again", DIRECT, "first_tag += ENTRIES;", ""),
    ),
    *_rules(
        "array/tag.h",
        ("known-call-has-equally-weak-scalars", DIRECT, "| scalar->type.weak;", ";"),
    ),
    *_rules(
        "ops/call_cache.h",
        ("known-power-has-an-equal-exponent", DIRECT, "key->tags[2] = scalar->u;", ""),
    ),
    *_rules(
        "python/array/ndarray.h",
        ("changed-layout-loses-its-tag", DIRECT, "((cg_ndarray *)array)->tag = CG_NO_TAG;", ""),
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
        ("claim-looks-again", "vectors",
         "for (bool found = true; found;)", "for (bool found = true; found; found = false)"),
        ("claim-flushes-the-queue", DIRECT, "!found && !queues &&", "false &&"),
        ("claim-touches-an-empty-array", DIRECT,
         "claims[out].array->storage->value->is_untouched = false;", ""),
        ("claim-drops-the-count-of-a-mask", DIRECT,
         "claims[out].array->storage->value->likeness = 0;", ""),
    ),
    *_rules(
        "exec/record.c",
        ("reads-of-exported-memory-run-at-once", "vectors",
         'return "reads shared memory";', "return NULL;"),
    ),
    *_rules(
        "exec/window.c",
        ("equal-values-have-equal-strides", "passes",
         "return memcmp(a->numbers, b->numbers,", "return true || memcmp(a->numbers, b->numbers,"),
        ("reader-outside-the-window-holds", "vectors",
         "if (tables.reads[v] < window.values[v]->refs)", "if (false)"),
        ("named-memory-is-not-taken-over", "vectors",
         ".flags = (value->name != NULL ? CG_IS_NAMED : 0) |", ".flags ="),
    ),
    *_rules(
        "exec/evaluate.c",
        ("selection-is-not-its-own-sibling", DIRECT,
         ".alone = true", ".alone = false"),
    ),
    *_rules(
        "runtime/queue.c",
        ("long-queue-is-flushed", DIRECT, ".length >= LONG_QUEUE", ".length < 0"),
    ),
    *_rules(
        "exec/lift.c",
        ("lift-needs-the-same-mask", "passes",
         "node->args[CG_MASK].value->likeness != l->likeness ||", ""),
        ("lift-needs-the-same-part-of-the-mask", DIRECT,
         "node->args[CG_MASK].offset != l->mask_offset ||", ""),
        ("lift-needs-a-dense-mask", DIRECT,
         "!cg_layout_is_c(&mask->layout) ||", ""),
        ("lift-needs-operands-in-order", "passes",
         "return arg->offset == 0 && arg->dtype == arg->value->dtype &&"
         " stride_of(node, k) == cg_itemsize(arg->dtype) &&", "return"),
    ),
    *_rules(
        "exec/run.c",
        ("kernel-notes-what-it-writes", STREAMS,
         "cg_buffer_use(buffer, request->stream, true)",
         "cg_buffer_use(buffer, request->stream, false)"),
        ("kernel-notes-what-it-reads", STREAMS,
         "cg_buffer_use(window->buffers[step->reads[i]], request->stream, false)", "CG_OK"),
        ("copy-notes-what-it-reads", STREAMS,
         "CG_TRY(cg_buffer_use(from, stream, false));", ""),
        ("patch-copies-what-is-still-needed", "vectors",
         "CG_TRY(copy_buffer(request, buffer, window->buffers[output->from]));",
         "(void)copy_buffer;"),
    ),
    *_rules(
        "exec/replay.c",
        ("replay-takes-new-parameters", "steady",
         "call->changed |= memcmp(call->params, words, call->bytes) != 0;", ""),
        ("replay-leaves-out-copies", "steady",
         "fits &= !step->outputs[i].copies;", ""),
    ),
    *_rules(
        "expr/known.c",
        ("only-integers-are-computed-on-the-host", "passes",
         "if (!cg_is_integer(dtype) ||", "if ("),
        ("known-element-has-its-dtype", DIRECT,
         "|| value->dtype != dtype ||", "||"),
        ("known-element-is-not-cast", DIRECT,
         "return arg->as == arg->dtype;", "return true;"),
    ),
    *_rules(
        "expr/facts.c",
        ("distinct-indices-are-not-negative", INDEXING,
         "layout->dtype && facts->low >= 0 &&", "layout->dtype &&"),
        ("distinct-indices-are-not-broadcast", INDEXING,
         "return stride != 0 &&", "return"),
        ("steps-are-not-negative", DIRECT,
         "facts->low >= 0 && facts->high < length", "facts->high < length"),
        ("steps-stay-on-their-axis", DIRECT, "&& facts->high < length", ""),
    ),
    *_rules(
        "ops/indexing/selection.c",
        ("steps-go-along-one-axis", DIRECT,
         "cg_is_power_of_two(axes) ? axes : 0", "axes"),
    ),
    *_rules(
        "expr/overwrite.c",
        ("old-contents-go-only-if-covered", DIRECT,
         "const bool covered = cover_all(run, count);", "const bool covered = true;"),
        ("covering-writes-have-no-readers", DIRECT,
         "is_box_update(below, dtype) && below->refs == 1;", "is_box_update(below, dtype);"),
        ("hidden-write-has-the-same-place", DIRECT,
         "ours->args[CG_OLD].offset == theirs->args[CG_OLD].offset &&", ""),
    ),
    *_rules(
        "launch/bundles.c",
        ("bundle-has-one-buffer", DIRECT,
         "other->kind == CG_PORT_STORE && other->slot == port->slot &&",
         "other->kind == CG_PORT_STORE &&"),
    ),
    *_rules(
        "../templates/map/map_columns.cu",
        ("usual-path-tests-its-last-lane", DIRECT, "ends[1].i[0] += CG_LANES - 1;", ""),
        ("usual-path-has-all-its-lanes", DIRECT, "(live >= CG_LANES) &", ""),
    ),
    *_rules(
        "schedule/planner.h",
        ("real-transform-keeps-its-own-positions", DIRECT,
         "cg_positions_of(p, &p->vertices[v]) != p->notes[v].size", "false"),
    ),
    *_rules(
        "ops/reduce.c",
        ("coordinate-sums-drop-the-reduced-axes", DIRECT,
         "options->keepdims ? axis :", "true ? axis :"),
    ),
    *_rules(
        "expr/likeness.c",
        ("like-masks-read-the-same-revision", DIRECT,
         "operand->serial, operand->revision}", "operand->serial, 0}"),
        ("like-masks-have-equal-scalars", DIRECT,
         "(arg->kind == CG_ARG_SCALAR && !put(", "(false && !put("),
    ),
    *_rules(
        "ops/linalg/gemm.c",
        ("readers-precede-a-product", DIRECT,
         "if (CG_LIST_ITEM(link, cg_arg, link)->reader != product)", "if (false)"),
    ),
    *_rules(
        "expr/value.c",
        ("reader-touches-an-empty-array", DIRECT,
         "value->is_untouched = false; arg->value", "arg->value"),
        ("only-whole-copies-are-passed-over", "aliasing",
         "&& arg->linear && (node->rank == 0 ||", "&& (true ||"),
    ),
    *_rules(
        "schedule/access.c",
        ("coordinates-do-not-carry", "boxes",
         "if (k > 0 && (found.low < 0 ||", "if (false && (found.low < 0 ||"),
        ("instance-serves-only-its-box", "passes",
         "for (int d = 0; outer != inner && d < outer->ndim; d++)", "for (int d = 0; false; d++)"),
        ("rest-of-a-box-has-one-side", "passes",
         "return sides == 1 ?", "return sides >= 1 ?"),
        ("wider-box-stays-in-its-array", FENCED,
         "if (confine(wide, &digits[k], (cg_interval){0, array->shape[k]}) != CG_INSIDE)",
         "if (false)"),
    ),
    *_rules(
        "schedule/draft.c",
        ("patch-sees-crossing-walks", "vectors",
         "return cg_walks_cross(", "return false && cg_walks_cross("),
        ("patch-sees-gathered-source", "vectors",
         "other->kind == CG_PORT_SOURCE || (store", "(store"),
        ("patch-sees-repeated-elements", "vectors",
         "!cg_detail_at(a->p->graph, &a->p->vertices[store->slot])->update.is_box ||", ""),
        ("siblings-reduce-the-same-axes", "passes",
         "if (reduced != draft->reduced) return false;",
         "if (reduced != draft->reduced) return true;"),
        ("side-store-covers-its-value", "passes",
         "|| !cg_access_covers(instance->box, instance->access, note->size)) continue;"
         " const bool once = instance->box->size == note->size;",
         ") continue; const bool once = true;"),
        ("running-fold-is-stored-last", "passes",
         "last->axes[axis].low = turns - 1;", "last->axes[axis].high = 1;"),
        ("chain-keeps-to-its-lines", DIRECT, "next->run == first->run &&", ""),
        ("odd-chain-turns-back", DIRECT, "|| next->reducer != first->reducer", "|| true"),
        ("chain-goes-on-from-its-last-results", DIRECT,
         "|| draft->traits[item].level != draft->chained", ""),
    ),
    *_rules(
        "schedule/instructions.c",
        ("chain-has-only-its-last-results", "spectra",
         "if (draft->chained > 0 && operand->level > 0", "if (false && operand->level > 0"),
    ),
    *_rules(
        "schedule/emit.c",
        ("load-keeps-to-its-box", FENCED,
         "counts ? guard_if_thin(a, box) : (uint8_t)cg_guard_of(a, box);", "0;"),
        ("check-keeps-to-its-box", DIRECT,
         "call.guard = cg_op_can_fault(vertex->op) ?", "call.guard = false ?"),
        ("unrolled-sum-keeps-its-order", "passes",
         "hop = grouping.team * lanes;", "hop = lanes + 1;"),
        ("retyped-view-stores-its-base", "exact",
         "if (dtype != vertex->dtype || !count_elements(", "if (!count_elements("),
    ),
    *_rules(
        "schedule/place.c",
        ("patch-follows-the-readers-of-its-base", "passes",
         "copies ? 0 : found.floor", "0"),
        ("root-follows-its-operands", "passes",
         "below->home + (copies || !below->patch)", "below->home"),
    ),
    *_rules(
        "schedule/finish.c",
        ("recycling-is-element-for-element", "aliasing",
         "store->slot == v && store->offset == load->offset &&", "store->slot == v &&"),
        ("recycling-keeps-the-strides", "aliasing",
         "&& memcmp(store->strides, load->strides, (size_t)program->ndim * sizeof(int64_t)) == 0",
         ""),
        ("memory-is-recycled-once", "passes",
         "&& !p->notes[from].taken &&", "&&"),
        ("recycled-memory-has-no-later-reader", "vectors",
         "last_use == draft->index &&", "last_use >= draft->index &&"),
    ),
    *_rules(
        "schedule/lower.c",
        ("only-the-same-region-overwrites", "passes",
         "later->kind == port->kind && later->offset == port->offset &&",
         "later->kind == port->kind &&"),
    ),
    *_rules(
        "schedule/links.c",
        ("stage-reads-at-a-fixed-shift", "stencils",
         "(extent > 1 && load->strides[d] != store->strides[d]) ||", ""),
        ("patch-is-no-stage", "stencils",
         "|| p->notes[port->slot].patch))", "))"),
        ("halo-grows-with-each-stage", "stencils",
         "const int64_t cell = first[s] +", "const int64_t cell = edge +"),
        ("halo-is-wider-near-thin-boxes", "stencils",
         "halo = (int)cg_max(halo, halo_at(tiling, axis, side, edge, true));", "{}"),
    ),
    *_rules(
        "schedule/tiling.h",
        ("stage-stores-what-outlasts-it", "stencils",
         "return p->notes[port->slot].last_use > tiling->stages[tiling->count - 1].index;",
         "return p->notes[port->slot].last_use == CG_NEVER;"),
    ),
    *_rules(
        "ops/copy.c",
        ("only-self-assignment-is-skipped", "vectors",
         "|| input->offset != to->layout.offset", ""),
    ),
    *_rules(
        "ops/indexing/scatter.c",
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
        "ops/indexing/compact.c",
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
        ("write-drops-the-host-copy", "passes",
         "if (buffer->host_copy != NULL) free(buffer->host_copy); buffer->host_copy = NULL;", ""),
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
