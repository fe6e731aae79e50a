// Stands in for the addon, and is instrumented as it is.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int unguarded = 0;

extern "C" {

void countWithoutLock() { ++unguarded; }

void useMemoryFile() {
  const int file = memfd_create("module", MFD_CLOEXEC);
  write(file, "image", 5);
  close(file);
}

void usePlainFile() { close(open("/dev/null", O_RDONLY | O_CLOEXEC)); }
}
