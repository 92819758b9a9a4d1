/* Appends one printf call to the launch's buffer; runtime/commands/printf.py describes the record. */

typedef struct {
    volatile uint used; /* it only shares out room: the launch's end orders the records */
    uint capacity;
    volatile ulong dropped;
    uchar records[];
} Buffer;

/* Counts what is put, and writes it too unless `start` is NULL. */
typedef struct {
    global uchar *start;
    ulong size;
} Writer;

static void put(private Writer *writer, uchar byte) {
    if (writer->start)
        writer->start[writer->size] = byte;
    writer->size++;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_modifier(char c) {
    for (constant char *modifier = "-+ #.vhlzt"; *modifier; modifier++)
        if (c == *modifier)
            return true;
    return is_digit(c);
}

/* Moves past the next conversion that takes an argument, and returns its letter, or 0. */
static char next_conversion(constant char *private *format, private ulong *precision) {
    constant char *at = *format;
    while (*at) {
        if (*at++ != '%')
            continue;
        *precision = ULONG_MAX;
        while (is_modifier(*at))
            if (*at++ == '.')
                for (*precision = 0; is_digit(*at); at++)
                    *precision = *precision * 10 + (*at - '0');
        if (*at && *at++ != '%') {
            *format = at;
            return at[-1];
        }
    }
    *format = at;
    return 0;
}

/* A pointer that %s prints is replaced by its text, which may be gone when the launch ends. */
static ulong write_record(global uchar *start, constant char *format, private uchar *arguments) {
    Writer writer = {start, 0};
    for (constant char *at = format; *at; at++)
        put(&writer, *at);
    put(&writer, 0);
    for (ulong precision; arguments[0]; arguments += 2 + arguments[1]) {
        ulong address = 0;
        if (next_conversion(&format, &precision) == 's' && arguments[0] == 'P')
            __builtin_memcpy(&address, arguments + 2, sizeof address);
        if (address) {
            put(&writer, 's');
            for (ulong i = 0; i < precision && ((global char *)address)[i]; i++)
                put(&writer, ((global char *)address)[i]);
            put(&writer, 0);
        } else {
            for (uint i = 0; i < 2u + arguments[1]; i++)
                put(&writer, arguments[i]);
        }
    }
    put(&writer, 0);
    return writer.size;
}

__attribute__((noinline)) int __serial_record_printf(global Buffer *buffer, constant char *format,
                                                     private uchar *arguments) {
    ulong size = write_record(0, format, arguments);
    uint used;
    do {
        used = buffer->used;
        if (size > buffer->capacity - used) {
            atom_inc(&buffer->dropped);
            return -1;
        }
    } while (atomic_cmpxchg(&buffer->used, used, used + (uint)size) != used);
    write_record(buffer->records + used, format, arguments);
    return 0;
}
