// A whole program. Run it with: ascsim exec axpy_main.cpp --chip 910B3
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "axpy.cpp"

int main() {
    const size_t n = 100000, bytes = n * sizeof(float);
    std::vector<float> x(n, 2), y(n, 1), z(n);
    aclrtStream stream;
    aclrtEvent start, end;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtCreateEvent(&start);
    aclrtCreateEvent(&end);

    uint8_t *xDevice, *yDevice, *zDevice;
    aclrtMalloc((void**)&xDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&yDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&zDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(xDevice, bytes, x.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(yDevice, bytes, y.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);

    aclrtRecordEvent(start, stream);
    axpy<<<8, nullptr, stream>>>(xDevice, yDevice, zDevice, 2.5f, n, 2048);
    aclrtRecordEvent(end, stream);
    aclrtSynchronizeStream(stream);

    float milliseconds;
    aclrtEventElapsedTime(&milliseconds, start, end);
    aclrtMemcpy(z.data(), bytes, zDevice, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    const bool isRight = z == std::vector<float>(n, 6);
    std::printf("%s, in %.2f us\n", isRight ? "right" : "wrong", 1000 * milliseconds);

    aclrtFree(xDevice);
    aclrtFree(yDevice);
    aclrtFree(zDevice);
    aclFinalize();
    return !isRight;
}
