#include "launch/rehearsal.h"

#include "base/integers.h"

cg_rehearsal *cg_rehearsing;

static int64_t
port_bytes(const cg_program *program, const cg_port *port)
{
    int64_t bytes = cg_itemsize(port->dtype);

    for (int d = 0; d < program->ndim; d++)
        if (port->strides[d] != 0 || port->kind == CG_PORT_SOURCE)
            bytes *= program->shape[d];
    return bytes;
}

static bool
reads(const cg_port *port)
{
    return port->kind == CG_PORT_LOAD || port->kind == CG_PORT_SOURCE;
}

int64_t
cg_program_bytes(const cg_program *program)
{
    int64_t total = 0;

    for (int i = 0; i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];
        int64_t earlier = 0;

        if (port->kind == CG_PORT_STORE && port->buffer != NULL)
            total += port_bytes(program, port);
        if (!reads(port))
            continue;
        /* The ports of a stencil overlap, and together read no more than their buffer. */
        for (int k = 0; k < i; k++)
            if (reads(&program->ports[k]) && program->ports[k].buffer == port->buffer)
                earlier += port_bytes(program, &program->ports[k]);
        total += cg_clamp((int64_t)port->buffer->bytes - earlier, 0, port_bytes(program, port));
    }
    return total;
}
