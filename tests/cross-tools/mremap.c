/* Linux gives shared pages a second address by mremap with an old size of zero, which qemu refuses. Preloaded into the
 * tests of sparse resources, this does the same with a file behind every shared mapping. It closes none of them. */
#define _GNU_SOURCE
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

void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *place = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    pthread_mutex_lock(&lock);
    struct view *view = old_length ? NULL : views;
    pthread_mutex_unlock(&lock);
    while (view && (size_t)((char *)old - view->start) >= view->length) view = view->earlier;
    if (!view) return (void *)syscall(SYS_mremap, old, old_length, length, flags, place);
    off_t offset = view->offset + ((char *)old - view->start);
    return map_view(place, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, view->file, offset);
}
