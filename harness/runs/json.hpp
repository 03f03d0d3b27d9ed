// Structs to JSON and back, from one list of fields: `template <typename V> void fields(V& v, Job& job)`.
// Only the store's own source files include this.
#pragma once

#include <json/json.h>

#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/clean_text.hpp"
#include "model/finding.hpp"
#include "model/names.hpp"
#include "model/run.hpp"

namespace tickproof::json {

// The text is not JSON, or not of the expected shape. Callers add the file and the line.
class Malformed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Numbers { standard, with_nan };  // other tools write NaN and Infinity bare
Json::Value parse(std::string_view text, Numbers numbers = Numbers::standard);

// The same, for a file of ours, which has a format and the member `marker`. `what` is for messages.
Json::Value parse_document(std::string_view text, const char* marker, const std::string& what);

enum class Layout {
    line,   // one line, exact
    pretty  // indented, with the digits that a reader can use
};
std::string print(const Json::Value& value, Layout layout);

// Specialise this for a type that is not simply its fields.
template <typename T>
struct Codec;

template <typename T>
Json::Value encode(const T& value) {
    return Codec<T>::encode(value);
}

template <typename T>
T decode(const Json::Value& value) {
    return Codec<T>::decode(value);
}

inline void expect(bool holds, const char* what) {
    if (!holds) {
        throw Malformed(std::string("expected ") + what);
    }
}

struct FieldWriter {
    Json::Value object{Json::objectValue};

    template <typename T>
    void operator()(const char* name, const T& value) {
        object[name] = encode(value);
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
        Json::Value encoded = encode(value);
        const bool blank = encoded.empty() || (encoded.isString() && encoded.asString().empty()) ||
                           (std::is_arithmetic_v<T> && !encoded.asBool());
        if (!blank) {
            object[name] = std::move(encoded);
        }
    }
};

struct FieldReader {
    const Json::Value& object;

    template <typename T>
    void operator()(const char* name, T& value) const {
        try {
            value = decode<T>(object[name]);
        } catch (const Malformed& failure) {
            throw Malformed(std::string(name) + ": " + failure.what());
        }
    }

    template <typename T>
    void defaulted(const char* name, T& value, const T& usual) const {
        value = usual;
        if (object.isMember(name)) {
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
    static Json::Value encode(const T& value) {
        FieldWriter writer;
        fields(writer, const_cast<T&>(value));  // the writer only reads
        return std::move(writer.object);
    }
    static T decode(const Json::Value& value) {
        expect(value.isObject(), "an object");
        T result{};
        FieldReader reader{value};
        fields(reader, result);
        return result;
    }
};

template <typename T>
requires std::is_arithmetic_v<T> || std::is_same_v<T, std::string>
struct Codec<T> {
    static Json::Value encode(const T& value) {
        if constexpr (std::is_floating_point_v<T>) {
            return std::isfinite(value) ? Json::Value(value) : Json::Value();
        } else if constexpr (std::is_same_v<T, std::string>) {
            return valid_utf8(value);  // jsoncpp would garble what follows a bad byte
        } else {
            return value;
        }
    }
    static T decode(const Json::Value& value) {
        expect(value.is<T>(), std::is_same_v<T, std::string> ? "a text"
                              : std::is_same_v<T, bool>      ? "true or false"
                                                             : "a number in range");
        return value.as<T>();
    }
};

template <typename T>
requires std::is_enum_v<T>
struct Codec<T> {
    static Json::Value encode(T value) { return std::string(name_of(value)); }
    static T decode(const Json::Value& value) {
        const std::string word = json::decode<std::string>(value);
        if (const std::optional<T> found = named<T>(word)) {
            return *found;
        }
        throw Malformed("unknown word \"" + word + "\"");
    }
};

template <typename T>
struct Codec<std::optional<T>> {
    static Json::Value encode(const std::optional<T>& value) {
        return value ? json::encode(*value) : Json::Value();
    }
    static std::optional<T> decode(const Json::Value& value) {
        return value.isNull() ? std::nullopt : std::optional<T>(json::decode<T>(value));
    }
};

template <typename Range>
Json::Value encode_each(const Range& items) {
    Json::Value list(Json::arrayValue);
    for (const auto& item : items) {
        list.append(encode(item));
    }
    return list;
}

template <typename T>
struct Codec<std::vector<T>> {
    static Json::Value encode(const std::vector<T>& items) { return encode_each(items); }
    static std::vector<T> decode(const Json::Value& list) {
        expect(list.isArray(), "a list");
        std::vector<T> items;
        items.reserve(list.size());
        for (const Json::Value& item : list) {
            items.push_back(json::decode<T>(item));
        }
        return items;
    }
};

template <typename T, std::size_t N>
struct Codec<std::array<T, N>> {
    static Json::Value encode(const std::array<T, N>& items) { return encode_each(items); }
    static std::array<T, N> decode(const Json::Value& list) {
        expect(list.isArray() && list.size() == N, "a list of another length");
        std::array<T, N> items{};
        for (Json::ArrayIndex index = 0; index < N; ++index) {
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
    static Json::Value encode(const std::map<std::string, T>& entries) {
        FieldWriter writer;
        for (const auto& [name, value] : entries) {
            writer.object[valid_utf8(name)] = json::encode(value);
        }
        return std::move(writer.object);
    }
    static std::map<std::string, T> decode(const Json::Value& object) {
        expect(object.isObject(), "an object");
        std::map<std::string, T> entries;
        for (const std::string& name : object.getMemberNames()) {
            FieldReader{object}(name.c_str(), entries[name]);
        }
        return entries;
    }
};

// For files that hold a judgement or a manifest inside them. Decoding throws Malformed.

Json::Value encode_judgement(const Judgement& judgement);
Judgement decode_judgement(const Json::Value& value);

Json::Value encode_manifest(const Manifest& manifest);
Manifest decode_manifest(const Json::Value& value);

}  // namespace tickproof::json
