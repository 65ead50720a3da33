/* A Vulkan driver that passes every call to DRIVER, until a file appears in the folder FAULTS.
   With `lost` there, work is refused as by a card that has been reset. With `idle`, shaders do not run. */

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define VK_ERROR_DEVICE_LOST (-4)

typedef void *(*Lookup)(void *, const char *);

static Lookup device_lookup;
static int (*real_submit)(void *, uint32_t, const void *, uint64_t);
static void (*real_dispatch)(void *, uint32_t, uint32_t, uint32_t);

static void *driver(const char *name) { return dlsym(dlopen(DRIVER, RTLD_NOW), name); }

static int submit(void *queue, uint32_t count, const void *work, uint64_t fence) {
    return access(FAULTS "/lost", F_OK) ? real_submit(queue, count, work, fence) : VK_ERROR_DEVICE_LOST;
}

static void dispatch(void *commands, uint32_t x, uint32_t y, uint32_t z) {
    if (access(FAULTS "/idle", F_OK)) real_dispatch(commands, x, y, z);
}

static void *find_for_device(void *device, const char *name) {
    void *found = device_lookup(device, name);
    if (found && !strcmp(name, "vkQueueSubmit")) return real_submit = found, submit;
    if (found && !strcmp(name, "vkCmdDispatch")) return real_dispatch = found, dispatch;
    return found;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Lookup)driver("vk_icdGetInstanceProcAddr"))(instance, name);
    if (found && !strcmp(name, "vkGetDeviceProcAddr")) return device_lookup = found, find_for_device;
    return found;
}

void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name) {
    return ((Lookup)driver("vk_icdGetPhysicalDeviceProcAddr"))(instance, name);
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))driver("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
