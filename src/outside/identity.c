#include "outside/identity.h"

#include "base/memory.h"
#include "host/command_line.h"
#include "host/remote/module.h"
#include "host/system_file.h"

void identity_read(struct identity *identity, pid_t pid)
{
    *identity = (struct identity){0};
    size_t size =
        system_file_read(identity->command, sizeof identity->command, "/proc/%d/cmdline", pid);
    SCOPED(free_pointer) char *command = command_line_from_bytes(identity->command, size);
    snprintf(identity->command, sizeof identity->command, "%s", command);
    SCOPED(free_pointer) char *link = string_format("/proc/%d/exe", pid);
    if (readlink(link, identity->executable, sizeof identity->executable - 1) > 0)
        path_drop_deletion_mark(identity->executable);
}
