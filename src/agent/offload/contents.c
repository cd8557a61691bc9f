#include "agent/offload/contents.h"

#include "base/hash.h"

enum {
    PIECES = 64,
    PIECE_BYTES = 64,
    SAMPLE_BYTES = PIECES * PIECE_BYTES,
    TRANSFERS_IN_A_CHECK = 3,
    CHECK_SPACING = 8,       // A check comes after this many times as many matches as the last.
    RUN_FOR_EACH_CHECK = 25, // Checks take at most one part in this many of the run so far.
    DIGEST_BYTES_PER_US = 8000,
    // No host reads memory faster, so in less time it cannot have used all that it fetched.
    FASTEST_READ_BYTES_PER_US = 100000,
};

// Four chains keep the multiplier busy. Each step is reversible, so a change to one word always
// changes the digest.
struct digest {
    uint64_t chains[4];
};

static ALWAYS_INLINE uint64_t step(uint64_t chain, const char *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    chain = (chain ^ word) * 0x9e3779b97f4a7c15;
    return chain << 29 | chain >> 35;
}

static struct digest add_bytes(struct digest digest, const char *bytes, size_t size)
{
    uint64_t a = digest.chains[0], b = digest.chains[1], c = digest.chains[2], d = digest.chains[3];
    size_t at = 0;
    for (; at + sizeof digest <= size; at += sizeof digest) {
        a = step(a, bytes + at);
        b = step(b, bytes + at + 8);
        c = step(c, bytes + at + 16);
        d = step(d, bytes + at + 24);
    }
    for (; at < size; at++)
        a = hash_mix(a + 1 + (uint8_t)bytes[at]);
    return (struct digest){{a, b, c, d}};
}

static uint64_t value_of(struct digest digest)
{
    uint64_t value = 0;
    for (size_t at = 0; at < COUNT_OF(digest.chains); at++)
        value = hash_mix(value + digest.chains[at] + 1);
    return value;
}

static const struct digest first_digest = {{1, 2, 3, 4}};

static uint64_t digest_whole(struct buffer_key key)
{
    return value_of(add_bytes(first_digest, (const char *)key.address, key.bytes));
}

// The pieces include both ends, where a stencil has its boundary.
static uint64_t digest_sample(struct buffer_key key)
{
    if (key.bytes <= SAMPLE_BYTES)
        return digest_whole(key);
    struct digest digest = first_digest;
    for (size_t piece = 0; piece < PIECES; piece++) {
        size_t offset = (key.bytes - PIECE_BYTES) * piece / (PIECES - 1);
        digest = add_bytes(digest, (const char *)key.address + offset, PIECE_BYTES);
    }
    return value_of(digest);
}

static uint64_t ticks_for(size_t bytes, uint64_t bytes_per_us)
{
    return bytes / bytes_per_us * (agent.session->ticks_per_second / 1000000);
}

// The whole check is charged at its start, so that those of several buffers do not add up.
static void consider_check(struct device_memory *memory, struct buffer_contents *contents,
                           size_t bytes)
{
    if (++contents->unproved < contents->next_check || contents->transfers_to_check)
        return;
    uint64_t cost = TRANSFERS_IN_A_CHECK * ticks_for(bytes, DIGEST_BYTES_PER_US);
    uint64_t allowed = (agent_now() - agent.process->began) / RUN_FOR_EACH_CHECK;
    spin_acquire(&memory->lock);
    if (memory->check_ticks + cost <= allowed) {
        memory->check_ticks += cost;
        contents->transfers_to_check = TRANSFERS_IN_A_CHECK;
        contents->next_check = CHECK_SPACING * contents->unproved;
    }
    spin_release(&memory->lock);
}

// Brings the digests up to date. The remark is REMARK_SENT_AGAIN for any transfer that repeats.
static struct transfer_verdict compare_digests(struct device_memory *memory,
                                               struct buffer_contents *contents,
                                               struct buffer_key key)
{
    uint64_t sample = digest_sample(key);
    bool same = contents->has_sample && contents->sample == sample;
    contents->sample = sample;
    contents->has_sample = true;
    if (key.bytes <= SAMPLE_BYTES)
        return (struct transfer_verdict){.remark = same ? REMARK_SENT_AGAIN : REMARK_NONE};

    bool reads_whole = agent.session->compare_transfers;
    if (same && !reads_whole && !contents->changes_in_part)
        consider_check(memory, contents, key.bytes);
    reads_whole |= contents->transfers_to_check > 0;
    contents->transfers_to_check -= contents->transfers_to_check > 0;
    uint64_t whole = reads_whole ? digest_whole(key) : 0;
    bool is_proved = reads_whole && contents->has_whole;
    bool is_refuted = same && is_proved && whole != contents->whole;
    contents->whole = whole;
    contents->has_whole = reads_whole;
    contents->changes_in_part |= is_refuted;
    if (is_refuted)
        return (struct transfer_verdict){.remark = REMARK_PARTLY_CHANGED};
    if (!same || (!is_proved && contents->changes_in_part))
        return (struct transfer_verdict){.remark = REMARK_NONE};
    return (struct transfer_verdict){.remark = REMARK_SENT_AGAIN, .is_unproved = !is_proved};
}

static struct transfer_verdict judge(struct device_memory *memory, struct buffer_contents *contents,
                                     struct buffer_transfer transfer)
{
    bool is_first = !contents->has_sample;
    struct transfer_verdict found = compare_digests(memory, contents, transfer.buffer);
    uint64_t fetch_ticks = contents->fetch_ticks;
    contents->fetch_ticks = 0;
    if (found.remark != REMARK_SENT_AGAIN) {
        found.remark = is_first && !transfer.is_fetch ? REMARK_FIRST_SEND : found.remark;
        contents->came_from_device = transfer.is_fetch;
        contents->fetch_ticks = transfer.is_fetch ? transfer.ticks : 0;
        contents->fetched_at = transfer.host_time;
    } else if (transfer.is_fetch) {
        found.remark = REMARK_FETCHED_UNCHANGED;
    } else if (contents->came_from_device) {
        found.remark = REMARK_ROUND_TRIP;
        if (transfer.host_time - contents->fetched_at <
            ticks_for(transfer.buffer.bytes, FASTEST_READ_BYTES_PER_US))
            found.unread = fetch_ticks;
    }
    return found;
}

// Reading takes long, so it works on a copy and leaves the lock free.
struct transfer_verdict contents_compare(struct device_memory *memory,
                                         struct buffer_transfer transfer)
{
    spin_acquire(&memory->lock);
    struct buffer_contents contents = buffer_add(memory, transfer.buffer)->contents;
    spin_release(&memory->lock);
    struct transfer_verdict found = judge(memory, &contents, transfer);
    spin_acquire(&memory->lock);
    buffer_add(memory, transfer.buffer)->contents = contents;
    spin_release(&memory->lock);
    return found;
}

void contents_forget(struct device_memory *memory, struct buffer_key key)
{
    spin_acquire(&memory->lock);
    struct mapped_buffer *buffer = buffer_find(memory, key);
    if (buffer)
        buffer->contents.has_sample = buffer->contents.has_whole = false;
    spin_release(&memory->lock);
}
