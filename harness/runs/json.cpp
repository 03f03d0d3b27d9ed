#include "runs/json.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>

#include <algorithm>
#include <charconv>
#include <new>

#include "model/clean_text.hpp"

namespace tickproof::json {
namespace {

// Numbers come as text, because RapidJSON's own conversion is inexact and overruns a table on tiny ones.
constexpr unsigned syntax = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag |
                            rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;

using Document = rapidjson::GenericDocument<rapidjson::UTF8<>, Allocator, Allocator>;

// Takes the parser's tokens. It gives false for a number that it refuses.
class DocumentBuilder : public Document {
public:
    explicit DocumentBuilder(Numbers numbers) : numbers_(numbers) {}

    bool StartObject() { return descend() && Document::StartObject(); }
    bool StartArray() { return descend() && Document::StartArray(); }
    bool EndObject(unsigned size) { return ascend() && Document::EndObject(size); }
    bool EndArray(unsigned size) { return ascend() && Document::EndArray(size); }

    // Texts are copied, so that a value outlives what it was parsed from.
    bool String(const char* text, unsigned size, bool /*copy*/) { return Document::String(text, size, true); }
    bool Key(const char* text, unsigned size, bool /*copy*/) { return Document::Key(text, size, true); }

    bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
        const auto converts = [&](auto& number) {
            const auto [end, failure] = std::from_chars(text, text + size, number);
            return failure == std::errc() && end == text + size;
        };
        if (std::int64_t number = 0; converts(number)) {
            return Int64(number);
        }
        if (std::uint64_t number = 0; converts(number)) {
            return Uint64(number);
        }
        if (double number = 0; converts(number)) {
            return (std::isfinite(number) || numbers_ == Numbers::with_nan) && Double(number);
        }
        // With a negative exponent, it is too small for a double.
        return std::count(text + 1, text + size, '-') > 0 && Double(0);
    }

private:
    // The parser recurses. Our own files nest six deep, and nvbench's nine.
    static constexpr int nesting_limit = 64;

    bool descend() {
        if (++depth_ > nesting_limit) {
            throw Malformed(fmt::format("it nests more than {} deep", nesting_limit));
        }
        return true;
    }
    bool ascend() { return depth_-- > 0; }

    Numbers numbers_;
    int depth_ = 0;
};

// Moves `text` past what it reads.
template <unsigned Flags>
Value take_with(std::string_view& text, Numbers numbers) {
    std::string scratch(text);  // parsing in place is the quickest way, and changes the text
    rapidjson::InsituStringStream stream(scratch.data());
    rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, Allocator> reader;
    DocumentBuilder builder(numbers);
    const auto read = [&](Document& /*builder*/) {
        return !reader.Parse<Flags | rapidjson::kParseInsituFlag>(stream, builder).IsError();
    };
    builder.Populate(read);
    if (reader.HasParseError()) {
        const rapidjson::ParseErrorCode code = reader.GetParseErrorCode();
        throw BadSyntax(text.substr(0, reader.GetErrorOffset()), code == rapidjson::kParseErrorTermination
                                                                     ? "Invalid number."
                                                                     : rapidjson::GetParseError_En(code));
    }
    text.remove_prefix(stream.Tell());
    return std::move(static_cast<Value&>(builder));
}

std::size_t last_line(std::string_view text) {
    return 1 + std::ranges::count(text, '\n');
}

struct LineRecorder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, LineRecorder> {
    explicit LineRecorder(std::string_view text) : stream(text.data(), text.size()), counted(text.data()) {}

    bool Default() {
        line += std::count(std::exchange(counted, stream.src_), stream.src_, '\n');
        lines.push_back(line);
        return true;
    }

    rapidjson::MemoryStream stream;
    const char* counted;
    std::size_t line = 1;
    std::vector<std::size_t> lines;
};

// Adds the tokens of `value` to the count, until it finds `wanted`.
bool count_tokens(const Value& value, const Value& wanted, std::size_t& count) {
    if (&value == &wanted) {
        return true;
    }
    ++count;
    const auto in_item = [&](const Value& item) { return count_tokens(item, wanted, count); };
    const auto in_member = [&](const Value::Member& entry) {
        return in_item(entry.name) || in_item(entry.value);
    };
    const bool found = value.IsObject() ? std::any_of(value.MemberBegin(), value.MemberEnd(), in_member)
                                        : std::ranges::any_of(items(value), in_item);
    count += !found && (value.IsObject() || value.IsArray()) ? 1 : 0;  // the closing bracket
    return found;
}

// Both escape all but ASCII, so that no text can steer a terminal.
using Buffer = rapidjson::GenericStringBuffer<rapidjson::UTF8<>, Allocator>;
using LineWriter = rapidjson::Writer<Buffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;
using IndentingWriter = rapidjson::PrettyWriter<Buffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;

struct RoundingWriter : IndentingWriter {
    using IndentingWriter::IndentingWriter;

    bool Double(double number) {
        std::string digits = fmt::format("{:.12g}", number);
        digits += digits.find_first_of(".e") == std::string::npos ? ".0" : "";
        return RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
    }
};

}  // namespace

void* Allocator::Realloc(void* memory, std::size_t old_size, std::size_t size) {
    void* moved = CrtAllocator::Realloc(memory, old_size, size);
    if (moved == nullptr && size > 0) {
        throw std::bad_alloc();
    }
    return moved;
}

BadSyntax::BadSyntax(std::string_view before, const char* problem)
    : Malformed(fmt::format("not JSON (Line {}, Column {}: {})", last_line(before),
                            before.size() - before.rfind('\n'), problem)),
      line(last_line(before)),
      cause(problem) {}

Value parse(std::string_view text, Numbers numbers) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    return take_with<syntax>(text, numbers);
}

Value take_value(std::string_view& text) {
    return take_with<syntax | rapidjson::kParseStopWhenDoneFlag>(text, Numbers::with_nan);
}

Value parse_document(std::string_view text, const char* marker, const std::string& what, int newest_format) {
    Value document = parse(text);
    const Value& format = member(document, "format");
    if (!format.IsInt() || format.GetInt() < 1 || !document.HasMember(marker)) {
        throw Malformed("it is not a tickproof " + what);
    }
    if (format.GetInt() > newest_format) {
        throw Malformed(
            fmt::format("it has format {}, from a newer tickproof; this one reads up to format {}",
                        format.GetInt(), newest_format));
    }
    return document;
}

std::vector<std::size_t> token_lines(std::string_view text) {
    LineRecorder recorder(text);
    rapidjson::Reader().Parse<syntax | rapidjson::kParseStopWhenDoneFlag>(recorder.stream, recorder);
    return std::move(recorder.lines);
}

std::size_t line_of(const Value& value, const Value& root, std::string_view text) {
    std::size_t token = 0;
    return count_tokens(root, value, token) ? token_lines(text).at(token) : 1;
}

std::string print(const Value& value, Layout layout) {
    Buffer buffer;
    if (layout == Layout::line) {
        LineWriter writer(buffer);
        value.Accept(writer);
    } else {
        RoundingWriter writer(buffer);
        writer.SetIndent(' ', 1);
        value.Accept(writer);
    }
    return {buffer.GetString(), buffer.GetSize()};
}

const Value& member(const Value& object, const char* name) {
    static const Value null;
    if (!object.IsObject()) {
        return null;
    }
    const auto found = object.FindMember(name);
    return found == object.MemberEnd() ? null : found->value;
}

std::span<const Value> items(const Value& list) {
    return list.IsArray() ? std::span(list.Begin(), list.End()) : std::span<const Value>();
}

std::string as_text(const Value& value) {
    if (value.IsString()) {
        return {value.GetString(), value.GetStringLength()};
    }
    return value.IsNumber() || value.IsBool() ? print(value, Layout::line) : "";
}

Value encode_text(std::string_view bytes) {
    const std::string text = valid_utf8(bytes);
    return {text.data(), static_cast<rapidjson::SizeType>(text.size()), allocator};
}

}  // namespace tickproof::json
