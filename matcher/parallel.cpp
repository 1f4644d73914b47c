#include "matcher/parallel.h"

#include <tbb/parallel_for.h>

#ifdef PENSTOCK_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace penstock::matcher {
namespace {

/// Debian's TBB is built without ThreadSanitizer, which must be told where threads meet.
struct Meeting {
#ifdef PENSTOCK_TSAN
  void release() { __tsan_release(this); }
  void acquire() { __tsan_acquire(this); }
#else
  void release() {}
  void acquire() {}
#endif
};

}  // namespace

void in_parallel(std::size_t count, absl::FunctionRef<void(std::size_t)> work, std::size_t grain) {
  Meeting start;
  Meeting end;
  start.release();
  tbb::parallel_for(tbb::blocked_range<std::size_t>{0, count, grain}, [&](const auto& range) {
    start.acquire();
    for (std::size_t i = range.begin(); i < range.end(); ++i) work(i);
    end.release();
  });
  end.acquire();
}

}  // namespace penstock::matcher
