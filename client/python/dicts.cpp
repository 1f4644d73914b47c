#include "client/python/dicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/python/calls.h"
#include "schemas/ndr/json/path.h"

namespace penstock::python {
namespace {

using ndr::Draft;
using ndr::Kind;

using Unit = std::pair<std::string_view, Duration>;

constexpr std::array<Unit, 7> kUnits{{{"D", std::chrono::days{1}},
                                      {"h", std::chrono::hours{1}},
                                      {"m", std::chrono::minutes{1}},
                                      {"s", std::chrono::seconds{1}},
                                      {"ms", std::chrono::milliseconds{1}},
                                      {"us", std::chrono::microseconds{1}},
                                      {"ns", std::chrono::nanoseconds{1}}}};

py::object decimal_type() { return py::module_::import("decimal").attr("Decimal"); }

Draft number(std::string text) { return {.kind = Draft::Kind::kNumber, .text = std::move(text)}; }
Draft string(std::string text) { return {.kind = Draft::Kind::kString, .text = std::move(text)}; }

Draft draft_of_float(double value) {
  if (std::isnan(value)) return string("NaN");
  if (std::isinf(value)) return string(value > 0 ? "Infinity" : "-Infinity");
  // From 2^53 on, the shortest spelling is that of another integer.
  const bool is_large_integer = std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64;
  if (is_large_integer) return number(fmt::format("{:.0f}", value));
  return number(fmt::to_string(value));  // the shortest that reads back, as `repr` gives
}

Draft draft_of_int(py::handle value) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return number(fmt::to_string(small));
  return number(py::str{value.attr("__index__")()});
}

/// Whether it is NumPy's `datetime64` or `timedelta64`, or an array of them.
bool holds_times(py::handle value) {
  const py::object kind = py::getattr(py::getattr(value, "dtype", py::none{}), "kind", py::none{});
  return kind.equal(py::str{"M"}) || kind.equal(py::str{"m"});
}

Result<Draft> draft_of_time(py::handle value) {
  const py::module_ numpy = py::module_::import("numpy");
  if (py::bool_{numpy.attr("isnat")(value)}) return Draft{};
  const auto [unit, count] =
      numpy.attr("datetime_data")(value.attr("dtype")).cast<std::pair<std::string, std::int64_t>>();
  const auto* const known = std::ranges::find(kUnits, unit, &Unit::first);
  if (known == kUnits.end()) return fail("a time counts D, h, m, s, ms, us or ns, not {}", unit);
  const py::int_ ticks{value.attr("astype")("i8")};
  return Draft{.kind = Draft::Kind::kTime,
               .text = py::str{ticks * py::int_{count} * py::int_{known->second.count()}}};
}

Result<std::string_view> utf8_of(py::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes != nullptr) return std::string_view{bytes, static_cast<std::size_t>(size)};
  PyErr_Clear();
  return fail("a string with a lone surrogate is not Unicode");
}

/// Keeps an array packed for as long as its elements allow.
void append(Draft& array, Draft element) {
  if (array.kind == Draft::Kind::kPackedArray) {
    if (element.kind == Draft::Kind::kNumber || element.kind == Draft::Kind::kBoolean) {
      array.text.append(element.text) += ',';
      return;
    }
    for (std::string_view rest = array.text; !rest.empty();) {
      ndr::unpack(rest, array.parts.emplace_back());
    }
    array.kind = Draft::Kind::kArray;
  }
  array.parts.push_back(std::move(element));
}

class Drafter {
 public:
  Result<Draft> draft(py::handle value) {
    Result<Draft> made = draft_any(value);
    // Here, where it went wrong, the keys of the path are still alive.
    if (made || std::exchange(is_blamed_, true)) return made;
    return fail("{}{}", ndr::blame(path_), made.error().message);
  }

 private:
  Result<Draft> draft_any(py::handle value) {
    if (path_.size() > ndr::kMaxDepth) return fail("it nests more than {} deep", ndr::kMaxDepth);
    if (++values_ > kMaxEventSize) return fail("an event holds at most {} values", kMaxEventSize);
    PyObject* const object = value.ptr();
    if (value.is_none()) return Draft{};
    if (PyBool_Check(object)) {
      return Draft{.kind = Draft::Kind::kBoolean, .text = object == Py_True ? "true" : "false"};
    }
    if (PyLong_Check(object)) return draft_of_int(value);
    if (PyFloat_Check(object)) return draft_of_float(PyFloat_AS_DOUBLE(object));
    if (PyUnicode_Check(object)) {
      return utf8_of(value).map([](std::string_view text) { return string(std::string{text}); });
    }
    if (PyDict_Check(object)) return draft_members(value);
    if (PyList_Check(object) || PyTuple_Check(object)) return draft_elements(value);
    return draft_rarer(value);
  }

  Result<Draft> draft_rarer(py::handle value) {
    if (!decimal_) decimal_ = decimal_type();
    if (py::isinstance(value, decimal_)) {
      const bool is_finite = value.attr("is_finite")().cast<bool>();
      return is_finite ? number(py::str{value}) : string(py::str{value});
    }
    if (py::hasattr(value, "items")) return draft_members(value);
    if (holds_times(value)) {  // `tolist` would drop their unit
      return py::bool_{value.attr("shape")} ? draft_elements(value) : draft_of_time(value);
    }
    if (py::hasattr(value, "tolist")) {  // NumPy's scalars and arrays
      const py::object plain = value.attr("tolist")();
      if (!py::hasattr(plain, "tolist")) return draft(plain);
    } else if (PySequence_Check(value.ptr()) != 0) {
      return draft_elements(value);
    }
    return fail("an event cannot hold a value of type {}", Py_TYPE(value.ptr())->tp_name);
  }

  Result<Draft> draft_members(py::handle mapping) {
    const auto items = py::reinterpret_steal<py::list>(PyMapping_Items(mapping.ptr()));
    if (!items) throw py::error_already_set{};
    Draft object{.kind = Draft::Kind::kObject};
    object.parts.reserve(items.size());
    for (const py::handle item : items) {
      const auto [key, value] = item.cast<std::pair<py::object, py::object>>();
      if (!PyUnicode_Check(key.ptr())) {
        return fail("a key must be a str, not of type {}", Py_TYPE(key.ptr())->tp_name);
      }
      TRY_ASSIGN(const std::string_view name, utf8_of(key));
      path_.push_back({name});
      TRY_ASSIGN(object.parts.emplace_back(), draft(value));
      object.parts.back().key = name;
      path_.pop_back();
    }
    return object;
  }

  Result<Draft> draft_elements(py::handle elements) {
    Draft array{.kind = Draft::Kind::kPackedArray};
    path_.emplace_back();
    for (std::size_t index = 0; const py::handle each : elements) {
      path_.back().index = index++;
      TRY_ASSIGN(Draft element, draft(each));
      append(array, std::move(element));
    }
    path_.pop_back();
    return array;
  }

  std::vector<ndr::Step> path_;
  std::size_t values_ = 0;
  bool is_blamed_ = false;
  py::object decimal_;
};

}  // namespace

Result<Draft> draft_of(py::handle event) { return Drafter{}.draft(event); }

DictReader::DictReader(ndr::FormatPtr format)
    : format_{std::move(format)}, decimal_{decimal_type()} {
  for (const ndr::Type& type : format_->description().types) {
    std::vector<py::str>& names = names_.emplace_back();
    for (const ndr::Member& member : type.members) names.emplace_back(member.name);
    for (const ndr::Enumerator& each : type.enumerators) names.emplace_back(each.name);
  }
}

py::object DictReader::read(const ndr::Value& value) const {
  switch (value.type().kind) {
    case Kind::kBoolean: return py::bool_{value.integer() != 0};
    case Kind::kSigned:
    case Kind::kUnsigned: return read_integer(value);
    case Kind::kFloat: return py::float_{value.real()};
    case Kind::kEnum: return read_enum(value);
    case Kind::kText:
    case Kind::kString: return to_str(value.text());
    case Kind::kArray:
    case Kind::kSequence: return read_elements(value);
    case Kind::kStruct: break;
  }
  return read_struct(value);
}

py::object DictReader::read_integer(const ndr::Value& value) const {
  const ndr::Int128 integer = value.integer();
  // From text, since arithmetic would round to the precision of the thread's decimal context.
  if (const unsigned decimals = value.type().decimals; decimals != 0) {
    return decimal_(fmt::format("{}E-{}", integer, decimals));
  }
  if (integer < 0) return py::int_{static_cast<std::int64_t>(integer)};
  return py::int_{static_cast<std::uint64_t>(integer)};
}

py::object DictReader::read_enum(const ndr::Value& value) const {
  const std::vector<ndr::Enumerator>& all = value.type().enumerators;
  const auto named =
      std::ranges::find(all, static_cast<std::int64_t>(value.integer()), &ndr::Enumerator::value);
  if (named == all.end()) return read_integer(value);
  return names_of(value.type())[named - all.begin()];
}

py::object DictReader::read_elements(const ndr::Value& value) const {
  const std::size_t length = value.length();
  py::list elements(length);
  for (std::size_t i = 0; i < length; ++i) elements[i] = read(value.element(i));
  return elements;
}

py::object DictReader::read_struct(const ndr::Value& value) const {
  const std::vector<ndr::Member>& members = value.type().members;
  const std::vector<py::str>& names = names_of(value.type());
  py::dict fields;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (value.has(members[i])) fields[names[i]] = read(value.member(members[i]));
  }
  return fields;
}

const std::vector<py::str>& DictReader::names_of(const ndr::Type& type) const {
  return names_[&type - format_->description().types.data()];
}

}  // namespace penstock::python
