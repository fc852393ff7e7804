/* Linux gives shared pages a second address by mremap with an old size of zero, which qemu refuses, and empties them by
 * MADV_REMOVE, which qemu ignores. Preloaded into the tests that need either, this does both with a file behind every
 * shared mapping. It closes none of them. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The latest comes first, and hides those that it has replaced. */
static struct view {
    char *start;
    size_t length;
    int file;
    off_t offset;
    struct view *earlier;
} *views;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *map_view(void *place, size_t length, int rights, int flags, int file, off_t offset) {
    void *start = (void *)syscall(SYS_mmap, place, length, rights, flags, file, offset);
    if (start != MAP_FAILED) {
        struct view *view = malloc(sizeof *view);
        pthread_mutex_lock(&lock);
        *view = (struct view){start, length, file, offset, views};
        views = view;
        pthread_mutex_unlock(&lock);
    }
    return start;
}

void *mmap64(void *place, size_t length, int rights, int flags, int file, off64_t offset) {
    if (!(flags & MAP_SHARED)) return (void *)syscall(SYS_mmap, place, length, rights, flags, file, offset);
    if (!(flags & MAP_ANONYMOUS)) return map_view(place, length, rights, flags, dup(file), offset);
    file = memfd_create("shared", MFD_CLOEXEC);
    return ftruncate(file, length) ? MAP_FAILED : map_view(place, length, rights, flags & ~MAP_ANONYMOUS, file, 0);
}

static struct view *view_at(void *address) {
    pthread_mutex_lock(&lock);
    struct view *view = views;
    pthread_mutex_unlock(&lock);
    while (view && (size_t)((char *)address - view->start) >= view->length) view = view->earlier;
    return view;
}

static off_t offset_in(struct view *view, void *address) { return view->offset + ((char *)address - view->start); }

void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *place = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    struct view *view = old_length ? NULL : view_at(old);
    if (!view) return (void *)syscall(SYS_mremap, old, old_length, length, flags, place);
    return map_view(place, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, view->file, offset_in(view, old));
}

/* The driver gives that advice through this function, which returns the error's number. */
int posix_madvise(void *start, size_t length, int advice) {
    struct view *view = advice == MADV_REMOVE ? view_at(start) : NULL;
    int failed = view ? fallocate(view->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_in(view, start), length)
                      : madvise(start, length, advice);
    return failed ? errno : 0;
}
