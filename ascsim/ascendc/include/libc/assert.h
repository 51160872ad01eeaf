// In Ascend C, assert may have a format and values after its condition. Like C's, this file has no include guard.
#include_next <assert.h>

#undef assert
#if defined(NDEBUG)
#define assert(...) ((void)0)
#else
#define assert(condition, ...) ((condition) ? (void)0 : ::ascsim::assertion_fails(#condition, ##__VA_ARGS__))
#endif
