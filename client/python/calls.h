#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <future>
#include <string_view>
#include <type_traits>
#include <utility>

#include "client/os/process.h"
#include "client/setback.h"
#include "schemas/ndr/format.h"

/// How the module calls the library: its errors become exceptions, and its waits let Python run.
namespace penstock::python {

namespace py = pybind11;

/// The longest that a signal goes unnoticed.
inline constexpr std::chrono::milliseconds kLongestWait{100};

/// Bytes that are not UTF-8 are read as Latin-1, as in JSON.
inline py::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr);
  if (decoded == nullptr) {
    PyErr_Clear();
    decoded = PyUnicode_DecodeLatin1(text.data(), std::ssize(text), nullptr);
  }
  if (decoded == nullptr) throw py::error_already_set{};
  return py::reinterpret_steal<py::str>(decoded);
}

[[noreturn]] inline void raise(const client::Setback& setback) {
  const py::object type =
      py::module_::import("penstock._errors").attr(setback.is_refusal ? "Error" : "Unavailable");
  PyErr_SetObject(type.ptr(), to_str(setback.message).ptr());
  throw py::error_already_set{};
}

template <typename T, typename Why>
T or_raise(tl::expected<T, Why> outcome) {
  if (!outcome) raise(outcome.error());
  if constexpr (!std::is_void_v<T>) return std::move(*outcome);
}

// Not `gil_scoped_release`: when Python exits, it ends a daemon thread that asks for the lock by
// unwinding it, and from a destructor that would abort the process.
template <typename Work>
auto without_gil(Work work) {
  PyThreadState* const thread = PyEval_SaveThread();
  const auto guarded = [&] {
    try {
      return work();
    } catch (...) {
      PyEval_RestoreThread(thread);
      throw;
    }
  };
  auto result = guarded();
  PyEval_RestoreThread(thread);
  return result;
}

/// Starts work that no signal cuts short on a thread of its own. If Ctrl-C ends the wait for it,
/// the work goes on alone, so it must own all that it uses.
template <typename Work>
auto in_background(Work work) {
  auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
  auto result = task->get_future();
  or_raise(client::start_thread([task](const std::stop_token&) { (*task)(); })).detach();
  return result;
}

template <typename T>
T await(std::future<T> result) {
  while (without_gil([&] { return result.wait_for(kLongestWait); }) != std::future_status::ready) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set{};
  }
  return result.get();
}

/// The value of a call to the library that may wait for as long as its timeout.
template <typename Work>
auto call_patiently(Work work) {
  return or_raise(await(in_background(std::move(work))));
}

/// Keeps Python's seconds, which may be infinite or not a number, from overflowing.
inline Duration duration_of(double seconds, Duration most) {
  const std::chrono::duration<double> wanted{seconds > 0 ? seconds : 0};
  return wanted < most ? std::chrono::ceil<Duration>(wanted) : most;
}

inline Duration shortened(double seconds) { return duration_of(seconds, kLongestWait); }

/// pybind11 cannot hold a pointer to const.
struct Format {
  ndr::FormatPtr shared;
};

template <typename Span>
Span span_of(const py::buffer_info& buffer) {
  return {static_cast<std::byte*>(buffer.ptr), static_cast<std::size_t>(buffer.size)};
}

/// Owns an end of a channel, whose destructor may wait for the appliance.
template <typename End>
class Closable {
 public:
  explicit Closable(End end) : end_{std::make_shared<End>(std::move(end))} {}

  void close(bool waits) {
    auto closed = in_background([end = std::move(end_)]() mutable { end.reset(); });
    if (waits) return await(std::move(closed));
    without_gil([&] { return closed.wait_for(kLongestWait); });
  }

 protected:
  [[nodiscard]] std::shared_ptr<End> end() const {
    if (!end_) raise(Error{"it has been closed"});
    return end_;
  }

 private:
  std::shared_ptr<End> end_;
};

}  // namespace penstock::python
