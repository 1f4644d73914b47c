/* Preloaded, this fails every sync of a journal's events while the file $FAILING_SYNCS exists. It
 * adds a line to that file for each failure, and for each time that the pages are dropped. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int note(int file, const char* line) {
  char link[32];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || strstr(path, ".events") == NULL) return 0;
  const int log = open(getenv("FAILING_SYNCS"), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0) return 0;
  dprintf(log, "%s\n", line);
  close(log);
  return 1;
}

int fdatasync(int file) {
  if (!note(file, "failed")) return (int)syscall(SYS_fdatasync, file);
  errno = EIO;
  return -1;
}

int posix_fadvise64(int file, off64_t offset, off64_t size, int advice) {
  if (advice == POSIX_FADV_DONTNEED) note(file, "dropped");
  return syscall(SYS_fadvise64, file, offset, size, advice) == 0 ? 0 : errno;
}
