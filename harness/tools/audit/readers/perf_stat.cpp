#include "tools/audit/readers/perf_stat.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "model/imported.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"
#include "tools/audit/readers/perf_hybrid.hpp"
#include "tools/audit/readers/perf_rows.hpp"

namespace tickproof {
namespace {

constexpr std::string_view perf_heading = "Performance counter stats for ";
constexpr std::string_view perf_json_key = "\"counter-value\"";

// No line of counts comes near it; the measured program's own lines may be of any length.
constexpr std::size_t longest_perf_line = 4096;

enum class PerfStyle { text, separated, json };

struct PerfLayout {
    PerfStyle style = PerfStyle::text;
    std::string separator;
};

// perf quotes nothing, but a spreadsheet that saved the file again may have.
std::string without_quotes(std::string_view line) {
    std::string bare(line);
    std::erase(bare, '"');
    return bare;
}

bool is_interval_heading(std::string_view line) {
    return line.starts_with('#') && without_blanks(line.substr(1)).starts_with("time") &&
           line.find(" counts ") != std::string_view::npos;
}

std::optional<PerfLayout> perf_layout_in(std::string_view text, std::string_view first_line) {
    while (!text.empty()) {
        const std::string_view line = without_blanks(take_line(text));
        if (line.size() > longest_perf_line) {
            continue;
        }
        if (line.starts_with(perf_heading) || is_interval_heading(line)) {
            return PerfLayout{PerfStyle::text};
        }
        if (line.starts_with('{') && line.find(perf_json_key) != std::string_view::npos) {
            return PerfLayout{PerfStyle::json};
        }
        if (std::optional<std::string> separator = perf_separator(without_quotes(line));
            separator && !is_row_of_own_table(line, first_line, *separator)) {
            return PerfLayout{PerfStyle::separated, std::move(*separator)};
        }
    }
    return std::nullopt;
}

// perf writes before the program's output or after it, so the middle of a long file need not be searched.
std::optional<PerfLayout> perf_layout(std::string_view text) {
    constexpr std::size_t searched_bytes = 1 << 16;
    std::string_view rest = text;
    std::string_view first_line;
    while (!rest.empty() && (first_line.empty() || first_line.starts_with('#'))) {
        first_line = without_blanks(take_line(rest));
    }
    first_line = first_line.substr(0, longest_perf_line);
    std::optional<PerfLayout> layout = perf_layout_in(text.substr(0, searched_bytes), first_line);
    if (layout || text.size() <= searched_bytes) {
        return layout;
    }
    return text.find(perf_heading) != std::string_view::npos
               ? PerfLayout{PerfStyle::text}
               : perf_layout_in(text.substr(text.size() - searched_bytes), first_line);
}

// A further metric of the count above has a line of its own, with the count's fields left empty.
bool is_metric_line(std::string_view line, const PerfLayout& layout) {
    switch (layout.style) {
        case PerfStyle::json:
            return line.find(perf_json_key) == std::string_view::npos &&
                   line.find("\"metric") != std::string_view::npos;
        case PerfStyle::separated:
            return line.find(layout.separator + layout.separator + layout.separator) !=
                       std::string_view::npos ||
                   // Blank separators were trimmed with the line's start.
                   (without_blanks(layout.separator).empty() && !starts_with_perf_time(line) &&
                    std::ranges::count(line, layout.separator.front()) == 1);
        default:
            return false;  // see metric_line_in()
    }
}

// The shortest list of events that the counts repeat, whole and in order, is one run.
void split_into_runs(std::vector<ImportedCount>& counts) {
    const auto same = [](const ImportedCount& one, const ImportedCount& other) {
        return one.event == other.event && one.place == other.place && one.cgroup == other.cgroup;
    };
    std::size_t length = 1;
    while (counts.size() % length != 0 || !std::equal(counts.begin() + static_cast<std::ptrdiff_t>(length),
                                                      counts.end(), counts.begin(), same)) {
        ++length;
    }
    for (std::size_t index = 0; index < counts.size(); ++index) {
        counts[index].run = index / length;
    }
}

// An event may be named twice in a run, as in two groups.
void number_namesakes(std::vector<ImportedCount>& counts) {
    std::map<std::tuple<std::size_t, double, std::string, std::string, std::string>, int> uses;
    for (ImportedCount& count : counts) {
        if (const int use =
                ++uses[{count.run, count.time_s.value_or(0), count.place, count.cgroup, count.event}];
            use > 1) {
            count.event += fmt::format(" ({})", use);
        }
    }
}

// "./app fast" of "Performance counter stats for './app fast' (10 runs):".
std::string command_in_heading(std::string_view line) {
    line.remove_prefix(std::min(perf_heading.size(), line.size()));
    line = line.substr(0, line.ends_with(" runs):") ? line.rfind(" (") : line.find_last_not_of(':') + 1);
    const bool quoted = line.size() > 1 && line.starts_with('\'') && line.ends_with('\'');
    return std::string(quoted ? line.substr(1, line.size() - 2) : line);
}

class PerfReader {
public:
    PerfReader(PerfLayout layout, const std::string& path)
        : layout_(std::move(layout)), where_{path}, file_{.path = path, .kind = FileKind::perf_stat} {}

    void take(std::string_view line) {
        ++where_.line;
        if (line.starts_with("# started on") || line.starts_with(perf_heading)) {
            begin_block(line);
        } else if (line.find(" seconds time elapsed") != std::string_view::npos) {
            end_block();
        } else if (line.starts_with("# Table of") || line.ends_with(" seconds user") ||
                   line.ends_with(" seconds sys")) {
            among_counts_ = false;
        } else if (layout_.style == PerfStyle::text) {
            take_plain_line(boost::replace_all_copy(std::string(line), "\t", " "));
        } else if (!line.empty() && !line.starts_with('#')) {
            take_row(layout_.style == PerfStyle::separated ? without_quotes(line) : std::string(line));
        }
    }

    ImportedFile finish() {
        if (file_.counts.empty()) {
            throw where_.mistake("perf's output ends without a count",
                                 "Run perf stat again, without --metric-only.");
        }
        if (layout_.style == PerfStyle::text && among_counts_) {
            file_.warnings.push_back({"cut-short",
                                      "The file ends before perf's elapsed time, so events may be lacking.",
                                      "Keep all of perf's output: `perf stat -o FILE`."});
        }
        // Only the plain style and -o mark where a run begins.
        if (layout_.style != PerfStyle::text && !only_perf_ && run_ == 0 && !in_intervals_) {
            split_into_runs(file_.counts);
        }
        number_namesakes(file_.counts);
        unscale_hybrid_counts(file_.counts);
        return std::move(file_);
    }

private:
    void begin_block(std::string_view line) {
        const bool heading = line.starts_with(perf_heading);
        continuable_ = false;
        // After intervals, a heading opens their summary.
        if (run_has_counts_ && !(heading && in_intervals_)) {
            ++run_;
            run_has_counts_ = false;
            in_intervals_ = false;
        }
        among_counts_ = headed_ = heading;
        repeated_ = heading && line.ends_with(" runs):");
        only_perf_ = only_perf_ || !heading;
        command_ = heading ? command_in_heading(line) : "";
        if (heading && file_.facts.empty()) {
            file_.facts.emplace_back("Counted", command_);
        }
    }

    // The counts above a heading are taken for the program's output, so a lost heading would lose them.
    void end_block() {
        if (layout_.style == PerfStyle::text && !std::exchange(headed_, false)) {
            throw where_.mistake(
                "this elapsed time has no heading \"Performance counter stats\" above its counts",
                "Keep all of perf's output, and unedited: `perf stat -o FILE`.");
        }
        among_counts_ = false;
    }

    void take_plain_line(std::string_view line) {
        const MetricLine metric = line.size() > longest_perf_line ? MetricLine::no : metric_line_in(line);
        if (metric == MetricLine::further && continuable_) {
            continue_count(perf_brackets(line));
        } else if (metric != MetricLine::no || line.empty()) {
            continuable_ = continuable_ && line.empty();
        } else {
            take_row(line);
        }
    }

    // A count with several metrics has its error and its share behind the last.
    void continue_count(const PerfBrackets& brackets) {
        if (brackets.broken || brackets.running_share > 1) {
            throw where_.mistake("the share of the time in this line is not a percentage up to 100",
                                 "Keep perf's output unedited: `perf stat -o FILE`.");
        }
        ImportedCount& count = file_.counts.back();
        count.error_share = brackets.error_share ? brackets.error_share : count.error_share;
        set_perf_running(count, brackets.running_share.value_or(1));
        continuable_ = !brackets.error_share && !brackets.running_share;
    }

    std::optional<ImportedCount> parse(std::string_view line) const {
        if (line.size() > longest_perf_line) {
            return std::nullopt;
        }
        switch (layout_.style) {
            case PerfStyle::json:
                return perf_json_row(line);
            case PerfStyle::separated:
                return perf_separated_row(line, layout_.separator);
            default:
                return among_counts_ || starts_with_perf_time(line) ? perf_text_row(line) : std::nullopt;
        }
    }

    // The program's own lines come before the counts, between intervals, or last if it was buffered.
    bool must_be_a_count(std::string_view line) const {
        if (only_perf_ && layout_.style != PerfStyle::text) {
            return true;
        }
        switch (layout_.style) {
            case PerfStyle::json:
                return line.starts_with("{\"") &&
                       (run_has_counts_ || line.find(perf_json_key) != std::string_view::npos);
            case PerfStyle::separated:
                if (resembles_perf_row(line, layout_.separator)) {
                    return true;
                }
                return in_intervals_
                           ? starts_with_perf_time(line)
                           : run_has_counts_ && (line.find(layout_.separator) != std::string_view::npos &&
                                                 line.find_first_of("0123456789<") != std::string_view::npos);
            default:
                return among_counts_ || (in_intervals_ && starts_with_perf_time(line));
        }
    }

    void take_row(std::string_view line) {
        std::optional<ImportedCount> count = parse(line);
        continuable_ = false;
        if (!count) {
            if (must_be_a_count(line) && !is_metric_line(line, layout_)) {
                throw where_.mistake(
                    "this line is among perf's counts, but is not a whole count",
                    "Keep perf's output apart from the program's, and unedited: `perf stat -o FILE`.");
            }
            return;
        }
        if (count->value.value_or(0) < 0 || count->running_share.value_or(0) < 0 ||
            count->running_share > 1) {
            throw where_.mistake("a count cannot be negative, nor run for more than 100% of the time");
        }
        // A summary repeats what the intervals add up to.
        if (in_intervals_ && !count->time_s) {
            return;
        }
        in_intervals_ = count->time_s.has_value();
        run_has_counts_ = true;
        continuable_ = count->running_share == 1 && !count->error_share;
        // The plain style leaves out an error of zero.
        if (repeated_ && count->value && !count->error_share) {
            count->error_share = 0;
        }
        count->run = run_;
        count->command = command_;
        file_.counts.push_back(std::move(*count));
    }

    PerfLayout layout_;
    FileLine where_;
    ImportedFile file_;
    std::size_t run_ = 0;
    bool run_has_counts_ = false;
    bool among_counts_ = false;  // between the heading and the elapsed time of the plain style
    bool headed_ = false;        // a heading awaits its elapsed time
    bool in_intervals_ = false;
    bool repeated_ = false;
    bool continuable_ = false;  // the last count's error and share may be yet to come
    std::string command_;
    bool only_perf_ = false;  // -o wrote the file, so no line is the program's
};

}  // namespace

bool is_perf_stat(std::string_view text) {
    return perf_layout(text).has_value();
}

ImportedFile read_perf_stat(std::string_view text, const std::string& path) {
    std::optional<PerfLayout> layout = perf_layout(text);
    if (!layout) {
        throw Error("read " + path, "it is not the output of perf stat");
    }
    PerfReader reader(std::move(*layout), path);
    while (!text.empty()) {
        reader.take(without_blanks(take_line(text)));
    }
    return reader.finish();
}

}  // namespace tickproof
