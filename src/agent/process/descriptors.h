// Lets the agent use file descriptors for a moment. Meanwhile, other threads' calls that could
// close or replace them wait. Safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct descriptor_loan {
    bool granted; // False while another thread is stuck in such a call: open nothing then.
    uint64_t signal_mask;
};

struct descriptor_loan descriptors_borrow(void);
// Does not wait, so that a signal handler may have interrupted such a call.
struct descriptor_loan descriptors_borrow_if_free(void);
void descriptors_return(struct descriptor_loan *loan);
#define BORROW_DESCRIPTORS(loan) \
    SCOPED(descriptors_return) struct descriptor_loan loan = descriptors_borrow()

// Reads the start of a file under a loan of its own, adds a zero byte, and gives the length.
size_t descriptors_read_file(const char *path, char *text, size_t size);

// Waits until the agent holds none.
void descriptors_await_return(void);
void descriptors_reset_after_fork(void);
