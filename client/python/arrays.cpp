#include "client/python/arrays.h"

#include <pybind11/stl.h>

#include <array>

#include "client/arrays/consumer.h"
#include "client/arrays/producer.h"

namespace penstock::python {
namespace {

namespace arrays = client::arrays;

using Numbers = std::array<std::uint64_t, 4>;

Numbers numbers_of(const arrays::Range& range) {
  return {range.start, range.end, range.stride, range.length};
}

arrays::Part part_of(const std::vector<Numbers>& ranges) {
  arrays::Part part(ranges.size());
  std::ranges::transform(ranges, part.begin(), [](const Numbers& each) {
    return arrays::Range{each[0], each[1], each[2], each[3]};
  });
  return part;
}

/// Each of these two is for one thread at a time, and waits no longer than `kLongestWait` for
/// another process's program.
class Producer : public Closable<arrays::Producer> {
 public:
  Producer(const client::Appliance& appliance, const std::string& channel, const Format& element,
           const std::vector<Numbers>& part, std::uint64_t first_step)
      : Closable{call_patiently([=] {
          return arrays::Producer::open(appliance,
                                        {channel, element.shared, part_of(part), first_step});
        })} {}

  void set_part(const std::vector<Numbers>& part) { or_raise(end()->set_part(part_of(part))); }

  bool await_consumers(double wait) {
    return or_raise(
        without_gil([own = end(), wait] { return own->await_consumers(shortened(wait)); }));
  }

  bool put(const py::buffer& elements, double wait) {
    const py::buffer_info buffer = elements.request();
    return or_raise(without_gil(
        [&, own = end()] { return own->put(span_of<Bytes>(buffer), shortened(wait)); }));
  }
};

class Consumer : public Closable<arrays::Consumer> {
 public:
  Consumer(const client::Appliance& appliance, const std::string& channel, const Format& element,
           const std::vector<Numbers>& part, std::uint64_t ahead, bool skips)
      : Closable{call_patiently([=] {
          return arrays::Consumer::open(appliance,
                                        {channel, element.shared, part_of(part), ahead, skips});
        })} {}

  void set_part(const std::vector<Numbers>& part) { or_raise(end()->set_part(part_of(part))); }

  void set_code(const std::string& filter, const std::string& code, bool runs_here) {
    using enum arrays::Consumer::Place;
    or_raise(end()->set_recipe({filter, code}, runs_here ? kConsumer : kProducer));
  }

  py::object get(double wait) {
    const std::shared_ptr<arrays::Consumer> own = end();
    const auto step = or_raise(without_gil([&] { return own->get(shortened(wait)); }));
    if (!step) return py::none();
    std::vector<Numbers> part(step->part.size());
    std::ranges::transform(step->part, part.begin(), numbers_of);
    const auto copy = [](Bytes bytes) {
      return py::bytearray{text_of(bytes).data(), bytes.size()};
    };
    return py::make_tuple(step->number, part, copy(step->elements),
                          step->presence ? py::object{copy(*step->presence)} : py::none());
  }
};

}  // namespace

void bind_arrays(py::module_& core) {
  using Ranges = const std::vector<Numbers>&;
  core.def("block", [](std::uint64_t extent, std::size_t rank, std::size_t count) {
    return numbers_of(arrays::block(extent, rank, count));
  });
  core.def("cyclic",
           [](std::uint64_t extent, std::size_t rank, std::size_t count, std::uint64_t length) {
             return numbers_of(arrays::cyclic(extent, rank, count, length));
           });
  core.def("shape_of", [](Ranges ranges) {
    const arrays::Part part = part_of(ranges);
    or_raise(arrays::check(part));
    std::vector<std::uint64_t> shape(part.size());
    std::ranges::transform(part, shape.begin(), &arrays::Range::size);
    return shape;
  });
  py::class_<Producer>(core, "Producer")
      .def(py::init<const client::Appliance&, const std::string&, const Format&, Ranges,
                    std::uint64_t>())
      .def("set_part", &Producer::set_part)
      .def("await_consumers", &Producer::await_consumers)
      .def("put", &Producer::put)
      .def("close", &Producer::close);
  py::class_<Consumer>(core, "Consumer")
      .def(py::init<const client::Appliance&, const std::string&, const Format&, Ranges,
                    std::uint64_t, bool>())
      .def("set_part", &Consumer::set_part)
      .def("set_code", &Consumer::set_code)
      .def("get", &Consumer::get)
      .def("close", &Consumer::close);
}

}  // namespace penstock::python
