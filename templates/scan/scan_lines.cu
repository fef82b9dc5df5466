/* A scan in which one thread takes each line, in order: for operations that cannot be regrouped,
 * and wherever the lines alone fill the device. */
typedef struct cg_params {
    cg_lines_plan plan;
    cg_expr e;
} cg_params;

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    const cg_expr *e = &p->e;
    const cg_index line = (cg_index)cg_block() * (cg_index)cg_threads() + (cg_index)cg_thread();
    const cg_index length = (cg_index)p->plan.length, pitch = (cg_index)p->plan.columns.length;

    if (line >= (cg_index)p->plan.lines)
        return;
    const cg_index origin = line + cg_quotient(line, &p->plan.columns) * (length - 1) * pitch;
    cg_item running = {0};

    CG_NO_UNROLL
    for (cg_index first = 0; first < length; first += CG_CHUNKS) {
        cg_inputs in[CG_CHUNKS];

        CG_EACH(chunk, CG_CHUNKS) {
            const cg_index i = first + chunk < length ? first + chunk : first;
            cg_load_lane(e, cg_locate(e, 0, origin + i * pitch), &in[chunk], 0);
        }
        CG_EACH(chunk, CG_CHUNKS) {
            if (first + chunk >= length)
                break;
            const cg_index at = origin + (first + chunk) * pitch;
            cg_outputs out;

            cg_compute(e, &in[chunk], &out, 0);
            cg_store_lane(e, cg_locate(e, 0, at), &out, 0);
            running = first + chunk == 0 ? out.result[0] : cg_combine(e, running, out.result[0]);
            ((cg_result *)p->plan.out)[at] = cg_finish(e, running);
        }
    }
}
