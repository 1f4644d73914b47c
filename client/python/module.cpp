// The extension `penstock._core`, which penstock/_core.pyi declares. The package's Python files
// make the public interface of it.
#include <pybind11/stl.h>

#include <deque>

#include "client/publisher.h"
#include "client/python/arrays.h"
#include "client/python/calls.h"
#include "client/python/dicts.h"
#include "client/python/files.h"
#include "client/python/rows.h"
#include "client/subscriber.h"

namespace penstock::python {
namespace {

using client::Delivery;
using client::Outcome;

class Publisher : public Closable<client::Publisher> {
 public:
  Publisher(const client::Appliance& appliance, const std::string& channel, const Format& format,
            bool is_durable)
      : Closable{call_patiently([=] {
          return client::Publisher::open(appliance, channel, format.shared, is_durable);
        })},
        format_{format.shared} {}

  void publish_dict(py::handle fields) {
    std::vector<std::byte> event;
    or_raise(ndr::build(*format_, or_raise(draft_of(fields)), event));
    publish_all(event, event.size());
  }

  void publish_rows(const py::buffer& rows) {
    const py::buffer_info buffer = rows.request();
    publish_all(span_of<Bytes>(buffer), format_->root().size);
  }

  void flush() {
    call_patiently([publisher = end()] { return publisher->flush(); });
  }

 private:
  void publish_all(Bytes events, std::size_t size) {
    const std::shared_ptr<client::Publisher> publisher = end();
    while (!events.empty()) {
      const std::size_t offered = std::min(events.size(), std::max(kMaxBurst / size, 1UL) * size);
      const std::size_t taken = or_raise(without_gil(
          [&] { return publish_without_waiting(*publisher, events.first(offered), size); }));
      events = events.subspan(taken);
      if (taken < offered) call_patiently([publisher] { return publisher->wait_for_room(); });
      if (!events.empty() && PyErr_CheckSignals() != 0) throw py::error_already_set{};
    }
  }

  /// How many of the bytes there was room for.
  static Outcome<std::size_t> publish_without_waiting(client::Publisher& publisher, Bytes events,
                                                      std::size_t size) {
    std::size_t taken = 0;
    for (; taken < events.size() && publisher.has_room(); taken += size) {
      const Outcome<> sent = publisher.publish_event(events.subspan(taken, size));
      if (!sent) return client::setback_of(sent);
    }
    return taken;
  }

  /// The bytes of an array that are published between two looks for signals.
  static constexpr std::size_t kMaxBurst = std::size_t{256} << 10;

  ndr::FormatPtr format_;
};

/// The fields of a `penstock.Notice`.
using Notice = std::tuple<std::string_view, std::uint64_t, std::string, std::optional<plant::View>,
                          std::size_t>;
using Settings = client::Subscriber::Settings;

Notice notice_of(const Delivery& delivery) {
  constexpr std::array kKinds{"event", "gap",  "new_session", "end_of_session",
                              "stale", "live", "caught_up",   "view"};
  const std::string_view kind = kKinds.at(static_cast<std::size_t>(delivery.kind));
  return {kind, delivery.count, std::string{delivery.notice},
          delivery.view != nullptr ? std::optional{*delivery.view} : std::nullopt, delivery.source};
}

/// Of the events that one call has returned.
struct Receipt {
  std::vector<std::uint64_t> each;
  std::uint32_t tries = 1;  ///< of the last
};

/// For one thread at a time, but for `acknowledge`. No call waits longer than `kLongestWait`.
class Subscriber : public Closable<client::Subscriber> {
 public:
  Subscriber(const client::Appliance& appliance, const std::vector<Settings>& all, bool is_causal)
      : Closable{call_patiently([=] {
          return is_causal ? client::Subscriber::open_causal(appliance, all)
                           : client::Subscriber::open(appliance, all.at(0));
        })} {
    for (const Settings& each : all) readers_.emplace_back(each.format);
  }

  std::pair<py::object, std::optional<Notice>> take_dict(double wait) {
    const std::shared_ptr<client::Subscriber> subscriber = end();
    const auto delivery = or_raise(without_gil([&] { return subscriber->next(shortened(wait)); }));
    if (!delivery) return {py::none(), {}};
    if (delivery->kind != Delivery::Kind::kEvent) return {py::none(), notice_of(*delivery)};
    latest_ = {{delivery->receipt}, delivery->tries};
    source = delivery->source;
    return {readers_[source].read(delivery->event), {}};
  }

  /// How many rows it has written, and the notice that came after them.
  using Filled = std::pair<std::size_t, std::optional<Notice>>;

  Filled take_rows(const RowWriter& writer, const py::buffer& rows, double wait) {
    const py::buffer_info buffer = rows.request(/*writable=*/true);
    const std::shared_ptr<client::Subscriber> subscriber = end();
    return or_raise(without_gil(
        [&] { return fill(*subscriber, writer, span_of<MutableBytes>(buffer), shortened(wait)); }));
  }

  Receipt take_receipt() { return std::exchange(latest_, {}); }

  void acknowledge(Receipt& receipt) {
    call_patiently(
        [subscriber = end(), all = receipt.each] { return subscriber->acknowledge(all); });
    receipt.each.clear();
  }

  std::size_t source = 0;  ///< of the latest event

  [[nodiscard]] int fileno() const { return end()->descriptor(); }

 private:
  Outcome<Filled> fill(client::Subscriber& subscriber, const RowWriter& writer, MutableBytes room,
                       Duration wait) {
    std::size_t count = 0;
    for (; room.size() >= writer.row_size(); room = room.subspan(writer.row_size()), ++count) {
      const auto next = subscriber.next(count == 0 ? wait : Duration::zero());
      if (!next && count == 0) return client::setback_of(next);
      if (!next || !*next) break;  // an error lasts, and so can wait for the next call
      const Delivery& delivery = **next;
      if (delivery.kind != Delivery::Kind::kEvent) return Filled{count, notice_of(delivery)};
      if (const Result<> written = writer.write(delivery.event, room); !written) {
        const std::string why =
            fmt::format("event {} cannot be read: {}", delivery.number, written.error().message);
        return Filled{count, Notice{"gap", 1, why, std::nullopt, 0}};
      }
      latest_.each.resize(count);
      latest_.each.push_back(delivery.receipt);
      latest_.tries = delivery.tries;
    }
    return Filled{count, std::nullopt};
  }

  std::deque<DictReader> readers_;
  Receipt latest_;
};

void bind_descriptions(py::module_& core) {
  using ndr::Kind;
  using ndr::Member;
  using ndr::Type;
  py::enum_<Kind>(core, "Kind")
      .value("BOOLEAN", Kind::kBoolean)
      .value("SIGNED", Kind::kSigned)
      .value("UNSIGNED", Kind::kUnsigned)
      .value("FLOAT", Kind::kFloat)
      .value("ENUM", Kind::kEnum)
      .value("TEXT", Kind::kText)
      .value("STRING", Kind::kString)
      .value("ARRAY", Kind::kArray)
      .value("SEQUENCE", Kind::kSequence)
      .value("STRUCT", Kind::kStruct);
  py::class_<Member>(core, "Member")
      .def(py::init([](std::string name, ndr::TypeId type, std::uint32_t offset,
                       std::optional<std::uint32_t> presence) {
        return Member{
            .name = std::move(name), .type = type, .offset = offset, .presence = presence};
      }))
      .def_readonly("name", &Member::name)
      .def_readonly("type", &Member::type)
      .def_property_readonly("is_optional", [](const Member& m) { return m.presence.has_value(); })
      .def_property_readonly("is_in_branch", [](const Member& m) { return m.branch.has_value(); });
  py::class_<Type>(core, "Type")
      .def(py::init([](Kind kind, std::uint32_t size) { return Type{.kind = kind, .size = size}; }))
      .def_readonly("kind", &Type::kind)
      .def_readonly("size", &Type::size)
      .def_readwrite("decimals", &Type::decimals)
      .def_property(
          "tick_ns", [](const Type& type) { return type.tick.count(); },
          [](Type& type, Duration::rep tick) { type.tick = Duration{tick}; })
      .def_readwrite("zone", &Type::zone)
      .def_readwrite("element", &Type::element)
      .def_readwrite("count", &Type::count)
      .def_readwrite("name", &Type::name)
      .def_readwrite("bases", &Type::bases)
      .def_readwrite("members", &Type::members);
  py::class_<Format>(core, "Format")
      .def(py::init([](std::vector<Type> types, bool is_big_endian) {
        const std::endian order = is_big_endian ? std::endian::big : std::endian::little;
        return Format{
            or_raise(ndr::Format::make({.byte_order = order, .types = std::move(types)}))};
      }))
      .def("types", [](const Format& format) { return format.shared->description().types; });
}

void bind_ends(py::module_& core) {
  using client::Appliance;
  py::class_<Appliance>(core, "Appliance")
      .def(py::init([](std::string address, std::string token, double timeout) {
        return Appliance{or_raise(client::ApiClient::make(
            {std::move(address), std::move(token), duration_of(timeout, kMaxDuration)}))};
      }))
      .def("channel_format",
           [](const Appliance& appliance, const std::string& name) {
             return Format{call_patiently([=] { return appliance.channel(name); }).format};
           })
      .def("schema_format", [](const Appliance& appliance, const std::string& name) {
        return Format{call_patiently([=] { return appliance.schema(name); })};
      });
  py::class_<Publisher>(core, "Publisher")
      .def(py::init<const Appliance&, const std::string&, const Format&, bool>())
      .def("publish_dict", &Publisher::publish_dict)
      .def("publish_rows", &Publisher::publish_rows)
      .def("flush", &Publisher::flush)
      .def("close", &Publisher::close);
  py::class_<RowWriter>(core, "RowWriter")
      .def(py::init([](const Format& format, std::size_t size, std::vector<RowWriter::Text> texts) {
        return RowWriter{format.shared, size, std::move(texts)};
      }));
  py::class_<plant::View>(core, "View")
      .def_readonly("number", &plant::View::number)
      .def_readonly("members", &plant::View::members)
      .def_readonly("joined", &plant::View::joined)
      .def_readonly("left", &plant::View::left)
      .def_readonly("failed", &plant::View::failed);

  py::class_<Settings>(core, "Settings")
      .def(py::init([](std::string channel, const Format& format) {
        return Settings{.channel = std::move(channel), .format = format.shared};
      }))
      .def_readwrite("filter", &Settings::filter)
      .def_readwrite("follow", &Settings::follow)
      .def_readwrite("include_status", &Settings::include_status)
      .def_readwrite("start", &Settings::from)
      .def_readwrite("snapshot", &Settings::has_snapshot)
      .def_readwrite("durable", &Settings::durable)
      .def_readwrite("queue", &Settings::queue)
      .def_readwrite("member", &Settings::member);

  py::class_<Receipt>(core, "Receipt").def_readonly("tries", &Receipt::tries);
  py::class_<Subscriber>(core, "Subscriber")
      .def(py::init<const Appliance&, const std::vector<Settings>&, bool>())
      .def_readonly("source", &Subscriber::source)
      .def("take_receipt", &Subscriber::take_receipt)
      .def("acknowledge", &Subscriber::acknowledge)
      .def("take_dict", &Subscriber::take_dict)
      .def("take_rows", &Subscriber::take_rows)
      .def("fileno", &Subscriber::fileno)
      .def("close", &Subscriber::close);
}

}  // namespace
}  // namespace penstock::python

PYBIND11_MODULE(_core, core) {
  core.attr("VERSION") = PENSTOCK_VERSION;
  penstock::python::bind_descriptions(core);
  penstock::python::bind_ends(core);
  penstock::python::bind_arrays(core);
  penstock::python::bind_files(core);
}
