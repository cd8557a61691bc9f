// The format of Go's pprof: a gzipped protocol buffer. Field numbers are those of its
// profile.proto. Strings, functions, locations and mappings are each written once, when a sample
// first needs them.
#include "analysis/code/contexts.h"
#include "analysis/code/paths.h"
#include "base/units.h"
#include "base/vector.h"
#include "report/export/stack_formats.h"
#include "report/text.h"

#include <stdint.h>
#include <string.h>
#include <zlib.h>

// A zeroed message is empty.
struct message {
    VECTOR(uint8_t) bytes;
};

enum { WIRE_VARINT = 0, WIRE_LENGTH = 2, WIRE_BITS = 3 };

// A bare number, as in a packed list.
static void message_varint(struct message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        VECTOR_PUSH(&message->bytes, (uint8_t)(value | 0x80));
    VECTOR_PUSH(&message->bytes, (uint8_t)value);
}

static void message_number(struct message *message, int field, uint64_t value)
{
    message_varint(message, (uint64_t)field << WIRE_BITS | WIRE_VARINT);
    message_varint(message, value);
}

static void message_bytes(struct message *message, int field, const void *bytes, size_t size)
{
    message_varint(message, (uint64_t)field << WIRE_BITS | WIRE_LENGTH);
    message_varint(message, size);
    for (size_t at = 0; at < size; at++)
        VECTOR_PUSH(&message->bytes, ((const uint8_t *)bytes)[at]);
}

// Adds `part` as a field, and leaves it empty.
static void message_move(struct message *message, int field, struct message *part)
{
    message_bytes(message, field, part->bytes.items, part->bytes.count);
    vector_deinit(&part->bytes);
}

enum {
    PROTO_SAMPLE_TYPE = 1,
    PROTO_SAMPLE = 2,
    PROTO_MAPPING = 3,
    PROTO_LOCATION = 4,
    PROTO_FUNCTION = 5,
    PROTO_STRING = 6,
    PROTO_TIME = 9,
    PROTO_DURATION = 10,
    PROTO_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { STACK_LOCATIONS = 1, STACK_VALUES = 2, STACK_LABEL = 3 };
enum { TAG_KEY = 1, TAG_TEXT = 2 };
enum { ENTRY_ID = 1 }; // In a mapping, a location and a function alike.
enum {
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINES = 10
};
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { ROUTINE_NAME = 2, ROUTINE_FILE = 4, ROUTINE_START_LINE = 5 };

enum { GZIP_WINDOW = MAX_WBITS + 16, ZLIB_MEMORY_LEVEL = 8 };

struct encoder {
    const struct call_tree *tree;
    const struct filter *filter;
    enum code_grouping grouping;
    double scale; // From an amount's value to pprof's whole numbers.
    struct message out;
    struct index strings, mappings, functions, locations;
    uint64_t *location_of; // By node; 0 until it is written.
    struct path path;
};

static void put_string(struct encoder *encoder, struct message *message, int field,
                       const char *text)
{
    message_number(message, field, index_add_string(&encoder->strings, text, NULL));
}

static uint64_t whole_number(double value)
{
    return (uint64_t)llround(fmin(fmax(value, 0), 9e18));
}

static uint64_t mapping_id(struct encoder *encoder, row_id module)
{
    if (module == NO_ID)
        return 0;
    bool added;
    uint64_t id = 1 + index_add(&encoder->mappings, &module, sizeof module, &added);
    if (!added)
        return id;
    const struct module_row *row = &encoder->tree->profile->modules.items[module];
    struct message mapping = {0};
    message_number(&mapping, ENTRY_ID, id);
    put_string(encoder, &mapping, MAPPING_FILE, row->path);
    put_string(encoder, &mapping, MAPPING_BUILD_ID, row->build_id);
    // These say that names and lines are complete, so that pprof looks for no binary.
    for (int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        message_number(&mapping, field, true);
    message_move(&encoder->out, PROTO_MAPPING, &mapping);
    return id;
}

// pprof keeps the file with the function, so one with lines in two files is two of the same name.
static uint64_t function_id(struct encoder *encoder, int32_t function, row_id file)
{
    int32_t key[] = {function, file};
    bool added;
    uint64_t id = 1 + index_add(&encoder->functions, key, sizeof key, &added);
    if (!added)
        return id;
    const struct code_function *row = &encoder->tree->functions.items[function];
    struct message entry = {0};
    message_number(&entry, ENTRY_ID, id);
    put_string(encoder, &entry, ROUTINE_NAME, row->name);
    put_string(encoder, &entry, ROUTINE_FILE, call_tree_path(encoder->tree, file));
    message_number(&entry, ROUTINE_START_LINE, whole_number(row->file == file ? row->line : 0));
    message_move(&encoder->out, PROTO_FUNCTION, &entry);
    return id;
}

static uint64_t location_id(struct encoder *encoder, int32_t node_id)
{
    const struct call_tree *tree = encoder->tree;
    const struct code_node *node = &tree->nodes.items[node_id];
    int32_t function = code_grouped_function(tree, node_id, encoder->grouping);
    int32_t key[] = {function, node->file, node->line};
    bool added;
    uint64_t id = 1 + index_add(&encoder->locations, key, sizeof key, &added);
    if (!added)
        return id;
    struct message location = {0}, line = {0};
    message_number(&location, ENTRY_ID, id);
    message_number(&location, LOCATION_MAPPING,
                   mapping_id(encoder, tree->functions.items[function].module));
    message_number(&line, LINE_FUNCTION, function_id(encoder, function, node->file));
    message_number(&line, LINE_NUMBER, whole_number(node->line));
    message_move(&location, LOCATION_LINE, &line);
    message_move(&encoder->out, PROTO_LOCATION, &location);
    return id;
}

static void put_label(struct encoder *encoder, struct message *sample, const char *key,
                      const char *text)
{
    if (!*text)
        return;
    struct message label = {0};
    put_string(encoder, &label, TAG_KEY, key);
    put_string(encoder, &label, TAG_TEXT, text);
    message_move(sample, STACK_LABEL, &label);
}

static void put_labels(struct encoder *encoder, struct message *sample,
                       const struct context *context)
{
    const struct profile *profile = encoder->tree->profile;
    const struct thread_row *thread = &profile->threads.items[context->thread];
    const struct process_row *process = &profile->processes.items[thread->process];
    const struct {
        const char *key;
        int32_t number;
    } numbers[] = {{"thread", encoder->filter->thread_numbers[context->thread]},
                   {"tid", thread->tid},
                   {"pid", process->pid},
                   {"rank", profile->runs.items[process->run].rank}};
    // As texts, since pprof sums numeric labels as quantities and drops a zero.
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        if (numbers[at].number >= 0)
            put_label(encoder, sample, numbers[at].key,
                      figure_of(UNIT_ID, numbers[at].number).text);
    put_label(encoder, sample, "region", context->region);
    put_label(encoder, sample, "state", context->state);
}

static void put_sample(struct encoder *encoder, const struct context *context)
{
    struct message sample = {0}, list = {0};
    path_read(&encoder->path, encoder->tree, context->node, encoder->grouping != CODE_BY_FUNCTION);
    VECTOR_EACH (node, &encoder->path.nodes) {
        if (!encoder->location_of[*node])
            encoder->location_of[*node] = location_id(encoder, *node);
        message_varint(&list, encoder->location_of[*node]);
    }
    message_move(&sample, STACK_LOCATIONS, &list);
    message_varint(&list, whole_number(context->amount.samples));
    message_varint(&list, whole_number(context->amount.value * encoder->scale));
    message_move(&sample, STACK_VALUES, &list);
    put_labels(encoder, &sample, context);
    message_move(&encoder->out, PROTO_SAMPLE, &sample);
}

static void put_type(struct encoder *encoder, const char *name, const char *unit)
{
    struct message type = {0};
    put_string(encoder, &type, TYPE_NAME, name);
    put_string(encoder, &type, TYPE_UNIT, unit);
    message_move(&encoder->out, PROTO_SAMPLE_TYPE, &type);
}

static void put_header(struct encoder *encoder, struct measure measure)
{
    const struct profile *profile = encoder->tree->profile;
    index_add_string(&encoder->strings, "", NULL);
    encoder->scale = measure.kind == MEASURE_EVENT ? 1 : 1e9;
    put_type(encoder, "samples", "count");
    put_type(encoder, measure_name(profile, measure),
             measure.kind == MEASURE_EVENT ? "count" : "nanoseconds");
    if (encoder->filter->parts)
        put_string(encoder, &encoder->out, PROTO_COMMENT, encoder->filter->description);
    if (profile->runs.count == 0)
        return;
    const struct run_row *run = &profile->runs.items[0];
    message_number(&encoder->out, PROTO_TIME, whole_number(run->started_at * 1e9));
    message_number(&encoder->out, PROTO_DURATION, whole_number(run->elapsed_s * 1e9));
    // pprof takes the first mapping for the program.
    VECTOR_EACH (module, &profile->modules)
        if (run->lead_process != NO_ID &&
            strcmp(module->path, profile->processes.items[run->lead_process].executable) == 0)
            mapping_id(encoder, module - profile->modules.items);
}

static void put_strings(struct encoder *encoder)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (key, &encoder->strings.keys) {
        const char *text = text_printable(&pool, key->bytes);
        message_bytes(&encoder->out, PROTO_STRING, text, strlen(text));
    }
}

static struct error *write_gzipped(FILE *file, const struct message *message)
{
    z_stream stream = {.next_in = message->bytes.items, .avail_in = (uInt)message->bytes.count};
    if (stream.avail_in != message->bytes.count)
        return error_format(
            "the stacks are too many for pprof's format; choose some with a filter");
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_format("cannot compress the export: out of memory");
    for (int status = Z_OK; status == Z_OK;) {
        Bytef chunk[1 << 14];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, Z_FINISH);
        fwrite(chunk, 1, sizeof chunk - stream.avail_out, file);
    }
    deflateEnd(&stream);
    return NULL;
}

static void encoder_deinit(struct encoder *encoder)
{
    vector_deinit(&encoder->out.bytes);
    index_deinit(&encoder->strings);
    index_deinit(&encoder->mappings);
    index_deinit(&encoder->functions);
    index_deinit(&encoder->locations);
    free(encoder->location_of);
    path_deinit(&encoder->path);
}

struct error *export_pprof(FILE *file, const struct weights *weights, const struct filter *filter,
                           enum code_grouping grouping)
{
    SCOPED(encoder_deinit)
    struct encoder encoder = {.tree = weights->tree, .filter = filter, .grouping = grouping};
    encoder.location_of = memory_zeroed(weights->tree->nodes.count, sizeof *encoder.location_of);
    put_header(&encoder, weights->measure);
    SCOPED(contexts_deinit) struct contexts contexts;
    contexts_init(&contexts, weights, NULL);
    VECTOR_EACH (context, &contexts.rows)
        put_sample(&encoder, context);
    put_strings(&encoder);
    return write_gzipped(file, &encoder.out);
}
