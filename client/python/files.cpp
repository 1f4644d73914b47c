#include "client/python/files.h"

#include "client/files/attributes.h"
#include "client/files/places.h"
#include "client/files/receiver.h"
#include "client/files/sender.h"

namespace penstock::python {
namespace {

namespace files = client::files;

/// Each of these two waits no longer than `kLongestWait`.
class FileSender : public Closable<files::Sender> {
 public:
  FileSender(const client::Appliance& appliance, const py::dict& options)
      : Closable{call_patiently([appliance, settings = settings_of(options)] {
          return files::Sender::open(appliance, settings);
        })} {}

  bool wait(double wait) {
    return or_raise(without_gil([own = end(), wait] { return own->wait(shortened(wait)); }));
  }

  py::tuple progress() {
    const files::Sender::Progress now = or_raise(end()->progress());
    return py::make_tuple(now.is_reading, now.size, now.done, now.uploaded, now.fetching,
                          now.stored);
  }

 private:
  static files::Sender::Settings settings_of(const py::dict& options) {
    const auto text = [&](const char* key) { return options[key].cast<std::string>(); };
    return {.channel = text("channel"),
            .path = text("path"),
            .name = text("name"),
            .attributes = text("attributes"),
            .receivers = options["receivers"].cast<std::uint64_t>(),
            .wait = duration_of(options["wait"].cast<double>(), kMaxDuration),
            .leaves_early = options["leave_early"].cast<bool>(),
            .upload_rate = options["upload_rate"].cast<std::uint64_t>(),
            .multicast = or_raise(files::parse_or_none(text("multicast"), parse_endpoint)),
            .address = or_raise(files::parse_or_none(text("address"), parse_ipv4))};
  }
};

class FileReceiver : public Closable<files::Receiver> {
 public:
  FileReceiver(const client::Appliance& appliance, const py::dict& options)
      : Closable{call_patiently([appliance, settings = settings_of(options)] {
          return files::Receiver::open(appliance, settings);
        })} {}

  py::object receive(double wait) {
    const auto file =
        or_raise(without_gil([own = end(), wait] { return own->next(shortened(wait)); }));
    if (!file) return py::none();
    py::dict attributes;
    for (const auto& [key, value] : files::split_attributes(file->attributes))
      attributes[to_str(key)] = to_str(value);
    return py::make_tuple(py::bytes{file->path}, file->size, attributes);
  }

  py::tuple progress() {
    const files::Backlog now = or_raise(end()->backlog());
    return py::make_tuple(now.files, now.size, now.done);
  }

  bool linger(double wait) {
    return or_raise(without_gil([own = end(), wait] { return own->linger(shortened(wait)); }));
  }

 private:
  static files::Receiver::Settings settings_of(const py::dict& options) {
    const auto text = [&](const char* key) { return options[key].cast<std::string>(); };
    files::Receiver::Settings settings{
        .channel = text("channel"),
        .folder = text("folder"),
        .filter = text("filter"),
        .attributes = text("attributes"),
        .upload_rate = options["upload_rate"].cast<std::uint64_t>(),
        .address = or_raise(files::parse_or_none(text("address"), parse_ipv4))};
    if (!options["limit"].is_none()) settings.limit = options["limit"].cast<std::uint64_t>();
    return settings;
  }
};

}  // namespace

void bind_files(py::module_& core) {
  py::class_<FileSender>(core, "Sender")
      .def(py::init<const client::Appliance&, const py::dict&>())
      .def("wait", &FileSender::wait)
      .def("progress", &FileSender::progress)
      .def("close", &FileSender::close);
  py::class_<FileReceiver>(core, "Receiver")
      .def(py::init<const client::Appliance&, const py::dict&>())
      .def("receive", &FileReceiver::receive)
      .def("progress", &FileReceiver::progress)
      .def("linger", &FileReceiver::linger)
      .def("close", &FileReceiver::close);
}

}  // namespace penstock::python
