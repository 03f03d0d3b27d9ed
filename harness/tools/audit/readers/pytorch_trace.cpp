#include "tools/audit/readers/pytorch_trace.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "runs/json.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/benchmark_samples.hpp"
#include "tools/audit/readers/import.hpp"
#include "tools/audit/readers/tables.hpp"

namespace tickproof {
namespace {

// RapidJSON's input stream, over a file that comes in parts.
class TraceStream {
public:
    using Ch = char;

    TraceStream(std::string beginning, UnpackedFile& rest) : part_(std::move(beginning)), rest_(rest) {}

    char Peek() const { return part_[at_]; }  // zero at the end
    char Take() {
        const char letter = Peek();
        line_ += letter == '\n' ? 1 : 0;
        if (!part_.empty() && ++at_ == part_.size()) {
            part_ = rest_.next_part(largest_trace_bytes);
            at_ = 0;
        }
        return letter;
    }
    FileLine where() const { return {rest_.path(), line_}; }

    // The parser wants these too, but only to give an offset or to parse in place.
    static std::size_t Tell() { return 0; }
    static char* PutBegin() { return nullptr; }
    static void Put(char /*letter*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

private:
    std::string part_;
    UnpackedFile& rest_;
    std::size_t at_ = 0;
    std::size_t line_ = 1;
};

// An item of "traceEvents" or of "deviceProperties".
struct TraceItem {
    std::string phase;
    std::string category;
    std::string name;
    std::string process;  // of a GPU's event: its device
    std::string start_us;
    std::string duration_us;
};

// Keeps each operation's name and times, and nothing else of a trace.
class TraceHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TraceHandler> {
public:
    explicit TraceHandler(const TraceStream& stream) : stream_(stream) {}

    bool StartObject() { return descend(); }
    bool StartArray() { return descend(); }
    bool EndArray(unsigned /*size*/) { return depth_-- > 0; }
    bool EndObject(unsigned /*size*/) {
        if (depth_ == item_depth) {
            end_item(std::exchange(item_, {}));
        }
        return depth_-- > 0;
    }

    bool Key(const char* text, unsigned size, bool /*copy*/) {
        const std::string_view key(text, size);
        field_ = depth_ == item_depth ? field_called(key) : nullptr;
        if (depth_ == 1) {
            section_ = key;
            field_ = key == "host_name" ? &file_.machine.hostname : nullptr;
        }
        return true;
    }

    // Numbers come this way too.
    bool String(const char* text, unsigned size, bool /*copy*/) {
        if (field_ != nullptr) {
            std::exchange(field_, nullptr)->assign(text, size);
        }
        return true;
    }

    ImportedFile finish() {
        file_.path = stream_.where().file;
        if (on_gpu_.empty() && on_cpu_.empty()) {
            throw unknown_format(file_.path, "a Chrome trace without PyTorch's kernels or operators");
        }
        if (on_gpu_.empty()) {
            file_.warnings.push_back({"no-gpu",
                                      "The trace holds no kernel or copy, so these are the CPU's operators.",
                                      "To time the GPU, profile with ProfilerActivity.CUDA."});
        }
        const bool gpu = !on_gpu_.empty();
        (gpu ? on_gpu_ : on_cpu_).move_into(file_);
        for (ImportedBenchmark& operation : file_.benchmarks) {
            operation.own_timer = gpu;
        }
        file_.machine.gpus = fmt::format("{}", fmt::join(gpus_, ", "));
        return std::move(file_);
    }

private:
    static constexpr int item_depth = 3;
    static constexpr int nesting_limit = 64;

    bool descend() {
        field_ = nullptr;
        if (++depth_ > nesting_limit) {
            throw stream_.where().mistake(fmt::format("it nests more than {} deep", nesting_limit));
        }
        return true;
    }

    std::string* field_called(std::string_view key) {
        for (const auto& [name, field] :
             {std::pair("ph", &item_.phase), std::pair("cat", &item_.category),
              std::pair("name", &item_.name), std::pair("pid", &item_.process),
              std::pair("ts", &item_.start_us), std::pair("dur", &item_.duration_us)}) {
            if (key == name) {
                return field;
            }
        }
        return nullptr;
    }

    void end_item(const TraceItem& item) {
        // Early versions call them "Kernel", "Memcpy", "Memset" and "Operator".
        static const std::set<std::string> of_the_gpu{"kernel", "gpu_memcpy", "gpu_memset", "memcpy",
                                                      "memset"};
        const std::string category = lower_case(without_blanks(item.category));
        const bool timed = section_ == "traceEvents" && (item.phase == "X" || !item.duration_us.empty());
        if (section_ == "deviceProperties") {
            gpus_.insert(item.name);
        } else if (timed && of_the_gpu.contains(category)) {
            on_cpu_ = {};
            add(on_gpu_, item, item.process);
        } else if (timed && on_gpu_.empty() && (category == "cpu_op" || category == "operator")) {
            add(on_cpu_, item, "");
        }
    }

    void add(OperationTimes& times, const TraceItem& item, const std::string& device) {
        const auto start_us = parse_number(item.start_us, DecimalMark::point);
        const auto duration_us = parse_number(item.duration_us, DecimalMark::point);
        if (item.name.empty() || !start_us || !duration_us ||
            item.duration_us.find(',') != std::string::npos) {
            throw stream_.where().mistake(
                "the event that ends here lacks its \"name\", or a number for \"ts\" or \"dur\"",
                "Export the trace again.");
        }
        if (++events_ > most_imported_rows) {
            throw stream_.where().mistake("it has more events than the limit of 10 million",
                                          "Profile fewer steps.");
        }
        if (!times.add(item.name, device, static_cast<double>(*start_us),
                       static_cast<double>(*duration_us * microsecond))) {
            throw stream_.where().mistake(OperationTimes::too_many, "Profile fewer steps.");
        }
    }

    const TraceStream& stream_;
    ImportedFile file_{.kind = FileKind::profile, .tool = Tool::pytorch};
    OperationTimes on_gpu_;
    OperationTimes on_cpu_;
    std::set<std::string> gpus_;
    std::string section_;
    TraceItem item_;
    std::string* field_ = nullptr;  // which the next value goes into
    int depth_ = 0;
    std::size_t events_ = 0;
};

}  // namespace

bool is_chrome_trace(std::string_view beginning) {
    return without_blanks(beginning).starts_with('{') &&
           beginning.find("\"traceEvents\"") != std::string_view::npos;
}

ImportedFile read_pytorch_trace(std::string beginning, UnpackedFile& rest) {
    constexpr unsigned syntax = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag |
                                rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
    TraceStream stream(std::move(beginning), rest);
    TraceHandler handler(stream);
    rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, json::Allocator> reader;
    if (const rapidjson::ParseResult result = reader.Parse<syntax>(stream, handler); result.IsError()) {
        throw stream.where().mistake(
            fmt::format("the JSON is broken or cut short ({})", rapidjson::GetParseError_En(result.Code())),
            "Export the trace again, and let the program write it to its end.");
    }
    return handler.finish();
}

}  // namespace tickproof
