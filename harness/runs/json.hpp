// Structs to JSON and back, from one list of fields: `template <typename V> void fields(V& v, Job& job)`.
// RapidJSON's header is heavy, so only what reads or writes JSON includes this.
#pragma once

#include <rapidjson/document.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/finding.hpp"
#include "model/names.hpp"
#include "model/run.hpp"

namespace tickproof::json {

// Throws std::bad_alloc, where RapidJSON's own would go on with a null pointer.
struct Allocator : rapidjson::CrtAllocator {
    void* Malloc(std::size_t size) { return Realloc(nullptr, 0, size); }
    void* Realloc(void* memory, std::size_t old_size, std::size_t size);
};
inline Allocator allocator;  // it has no state

// It owns its parts. Its own accessors do not check the type.
using Value = rapidjson::GenericValue<rapidjson::UTF8<>, Allocator>;

// These take a value of any type, and give null or nothing where it has no such part.
const Value& member(const Value& object, const char* name);  // of two with one name, the first
std::span<const Value> items(const Value& list);
std::string as_text(const Value& value);  // also of a number, true or false

// The text is not JSON, or not of the expected shape. Callers add the file and the line.
class Malformed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct BadSyntax : Malformed {
    BadSyntax(std::string_view before, const char* problem);

    std::size_t line;
    const char* cause;
};

enum class Numbers { standard, with_nan };  // other tools write NaN and Infinity bare
Value parse(std::string_view text, Numbers numbers = Numbers::standard);

// The same, for a file of ours, which has a format and the member `marker`. `what` is for messages.
Value parse_document(std::string_view text, const char* marker, const std::string& what,
                     int newest_format = format_version);

// Takes another tool's JSON off the front of the text.
Value take_value(std::string_view& text);

// Both need a text that has been parsed. A token is a key, a bracket, or a value that has no parts.
std::vector<std::size_t> token_lines(std::string_view text);
std::size_t line_of(const Value& value, const Value& root, std::string_view text);

enum class Layout {
    line,   // one line, exact
    pretty  // indented, with the digits that a reader can use
};
std::string print(const Value& value, Layout layout);

// Specialise this for a type that is not simply its fields.
template <typename T>
struct Codec;

template <typename T>
Value encode(const T& value) {
    return Codec<T>::encode(value);
}

template <typename T>
T decode(const Value& value) {
    return Codec<T>::decode(value);
}

// Replaces the bytes that are not UTF-8.
Value encode_text(std::string_view bytes);

inline void expect(bool holds, const char* what) {
    if (!holds) {
        throw Malformed(std::string("expected ") + what);
    }
}

struct FieldWriter {
    Value object{rapidjson::kObjectType};

    void add(std::string_view name, Value value) { object.AddMember(encode_text(name), value, allocator); }

    template <typename T>
    void operator()(std::string_view name, const T& value) {
        add(name, encode(value));
    }

    template <typename T>
    void defaulted(const char* name, const T& value, const T& usual) {
        if (value != usual) {
            (*this)(name, value);
        }
    }

    // Always written, though older files lack it.
    template <typename T>
    void added(const char* name, const T& value) {
        (*this)(name, value);
    }

    // Left out when empty or zero.
    template <typename T>
    void optional(const char* name, const T& value) {
        Value encoded = encode(value);
        const bool empty = (encoded.IsObject() && encoded.ObjectEmpty()) ||
                           (encoded.IsArray() && encoded.Empty()) ||
                           (encoded.IsString() && encoded.GetStringLength() == 0);
        const bool zero = encoded.IsFalse() || (encoded.IsNumber() && encoded.GetDouble() == 0);
        if (!encoded.IsNull() && !empty && !(zero && std::is_arithmetic_v<T>)) {
            add(name, std::move(encoded));
        }
    }
};

template <typename T>
T decode_field(std::string_view name, const Value& value) {
    try {
        return decode<T>(value);
    } catch (const Malformed& failure) {
        throw Malformed(std::string(name) + ": " + failure.what());
    }
}

struct FieldReader {
    const Value& object;

    template <typename T>
    void operator()(const char* name, T& value) const {
        value = decode_field<T>(name, member(object, name));
    }

    template <typename T>
    void defaulted(const char* name, T& value, const T& usual) const {
        value = usual;
        if (object.HasMember(name)) {
            (*this)(name, value);
        }
    }

    template <typename T>
    void optional(const char* name, T& value) const {
        defaulted(name, value, T{});
    }

    template <typename T>
    void added(const char* name, T& value) const {
        optional(name, value);
    }
};

template <typename T>
struct Codec {
    static Value encode(const T& value) {
        FieldWriter writer;
        fields(writer, const_cast<T&>(value));  // the writer only reads
        return std::move(writer.object);
    }
    static T decode(const Value& value) {
        expect(value.IsObject(), "an object");
        T result{};
        FieldReader reader{value};
        fields(reader, result);
        return result;
    }
};

template <>
struct Codec<bool> {
    static Value encode(bool value) { return Value(value); }
    static bool decode(const Value& value) {
        expect(value.IsBool(), "true or false");
        return value.GetBool();
    }
};

template <>
struct Codec<double> {
    static Value encode(double value) { return std::isfinite(value) ? Value(value) : Value(); }
    static double decode(const Value& value) {
        expect(value.IsNumber(), "a number in range");
        return value.GetDouble();
    }
};

template <typename T>
requires std::is_integral_v<T>
struct Codec<T> {
    static Value encode(T value) { return Value(value); }
    static T decode(const Value& value) {
        if (value.Is<T>()) {
            return value.Get<T>();
        }
        // Another program may have written 3 as 3.0.
        const double number = value.IsDouble() ? value.GetDouble() : NAN;
        expect(number == std::trunc(number) && std::abs(number) < 0x1p63 &&
                   std::in_range<T>(static_cast<std::int64_t>(number)),
               "a number in range");
        return static_cast<T>(number);
    }
};

template <typename T>
requires std::is_convertible_v<T, std::string_view>
struct Codec<T> {
    static Value encode(std::string_view text) { return encode_text(text); }
    static std::string decode(const Value& value) {
        expect(value.IsString(), "a text");
        return as_text(value);
    }
};

template <typename T>
requires std::is_enum_v<T>
struct Codec<T> {
    static Value encode(T value) { return encode_text(name_of(value)); }
    static T decode(const Value& value) {
        const std::string word = json::decode<std::string>(value);
        if (const std::optional<T> found = named<T>(word)) {
            return *found;
        }
        throw Malformed("unknown word \"" + word + "\"");
    }
};

template <typename T>
struct Codec<std::optional<T>> {
    static Value encode(const std::optional<T>& value) { return value ? json::encode(*value) : Value(); }
    static std::optional<T> decode(const Value& value) {
        return value.IsNull() ? std::nullopt : std::optional<T>(json::decode<T>(value));
    }
};

template <typename Range>
Value encode_each(const Range& range) {
    Value list(rapidjson::kArrayType);
    for (const auto& item : range) {
        list.PushBack(encode(item), allocator);
    }
    return list;
}

template <typename T>
struct Codec<std::vector<T>> {
    static Value encode(const std::vector<T>& items) { return encode_each(items); }
    static std::vector<T> decode(const Value& list) {
        expect(list.IsArray(), "a list");
        std::vector<T> items;
        items.reserve(list.Size());
        for (const Value& item : list.GetArray()) {
            items.push_back(json::decode<T>(item));
        }
        return items;
    }
};

template <typename T, std::size_t N>
struct Codec<std::array<T, N>> {
    static Value encode(const std::array<T, N>& items) { return encode_each(items); }
    static std::array<T, N> decode(const Value& list) {
        expect(list.IsArray() && list.Size() == N, "a list of another length");
        std::array<T, N> items{};
        for (rapidjson::SizeType index = 0; index < N; ++index) {
            if constexpr (std::is_floating_point_v<T>) {
                // An open end of an interval is written as null.
                items[index] = json::decode<std::optional<T>>(list[index]).value_or(NAN);
            } else {
                items[index] = json::decode<T>(list[index]);
            }
        }
        return items;
    }
};

template <typename T>
struct Codec<std::map<std::string, T>> {
    static Value encode(const std::map<std::string, T>& entries) {
        FieldWriter writer;
        for (const auto& [name, value] : entries) {
            writer(name, value);
        }
        return std::move(writer.object);
    }
    static std::map<std::string, T> decode(const Value& object) {
        expect(object.IsObject(), "an object");
        std::map<std::string, T> entries;
        for (const auto& [key, value] : object.GetObject()) {
            const std::string name = as_text(key);
            entries[name] = decode_field<T>(name, value);
        }
        return entries;
    }
};

// For files that hold a judgement or a manifest inside them. Decoding throws Malformed.

Value encode_judgement(const Judgement& judgement);
Judgement decode_judgement(const Value& value);

Value encode_manifest(const Manifest& manifest);
Manifest decode_manifest(const Value& value);

}  // namespace tickproof::json
