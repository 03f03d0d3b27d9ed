#include "workloads/user/source.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

#include "model/units.hpp"
#include "model/workloads.hpp"
#include "system/files.hpp"

namespace tickproof::user {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t source_limit_bytes = 4 * mebibyte;
constexpr std::size_t most_headers = 4096;
constexpr std::size_t deepest_include = 64;

std::vector<fs::path> include_folders(const std::string& options) {
    std::vector<fs::path> folders;
    std::istringstream words(options);
    for (std::string word; words >> std::quoted(word);) {
        if (word.starts_with("-I") && (!word.erase(0, 2).empty() || words >> std::quoted(word))) {
            folders.emplace_back(boost::trim_copy_if(word, boost::is_any_of("\"")));
        }
    }
    std::ranges::sort(folders);
    folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
    folders.emplace_back(".");  // where most drivers look unasked
    return folders;
}

// The source reaches a worker as JSON, which would garble other bytes, and a driver stops at a zero.
std::string read_text(const fs::path& path) {
    std::string text = read_file(path, source_limit_bytes);
    if (boost::locale::conv::utf_to_utf<char>(text) != text || text.find('\0') != std::string::npos) {
        throw Error("read " + path.string(), "it is not UTF-8 text", "Save it as UTF-8.");
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    return text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

// What follows "#NAME" on the line, if it is that directive.
std::optional<std::string> directive(const std::string& line, const std::string& name) {
    const std::string text = boost::trim_copy(line);
    const std::string rest = text.starts_with('#') ? boost::trim_copy(text.substr(1)) : "";
    return rest.starts_with(name) ? std::optional(boost::trim_copy(rest.substr(name.size()))) : std::nullopt;
}

// Whether a /* comment is open after the line.
bool ends_in_comment(const std::string& line, bool open) {
    bool quoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const std::string_view pair = std::string_view(line).substr(at, 2);
        if (open ? pair == "*/" : !quoted && pair == "/*") {
            open = !open;
            ++at;
        } else if (!open && !quoted && pair == "//") {
            break;
        } else if (!open) {
            quoted = quoted != (line[at] == '"');
            at += line[at] == '\\' ? 1 : 0;
        }
    }
    return open;
}

class HeaderWalk {
public:
    explicit HeaderWalk(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

    std::map<std::string, std::string> checksums;
    std::string library_checksums;  // of those that stay where they are

    // Conditions are not evaluated, so a header counts even if one leaves it out.
    std::string expand(const fs::path& path, const std::string& text, bool inlining) {
        open_.push_back(fs::weakly_canonical(path));
        std::string expanded;
        std::istringstream lines(text);
        bool in_comment = false;
        bool once = false;
        std::size_t number = 0;
        for (std::string line; std::getline(lines, line); in_comment = ends_in_comment(line, in_comment)) {
            ++number;
            const std::optional<std::string> name = in_comment ? std::nullopt : directive(line, "include");
            if (const std::optional<std::string> header =
                    name ? follow(path, *name, inlining) : std::nullopt) {
                expanded +=
                    *header + line_directive(number, path) + (ends_in_comment(line, false) ? "/*\n" : "\n");
            } else if (!in_comment && open_.size() > 1 &&
                       directive(line, "pragma").value_or("").starts_with("once")) {
                once = true;
                expanded += '\n';
            } else {
                expanded += line + (lines.eof() ? "" : "\n");
            }
            if (expanded.size() > source_limit_bytes) {
                throw Error("read " + path.string(), "with the headers beside it, it takes over 4 MiB",
                            "Move them to a folder of their own, and name that with -I.");
            }
        }
        const std::size_t guard = guards_.try_emplace(open_.back(), guards_.size()).first->second;
        open_.pop_back();
        return once ? fmt::format("#ifndef TICKPROOF_ONCE_{0}\n#define TICKPROOF_ONCE_{0}\n{1}{2}\n#endif",
                                  guard, line_directive(1, path), expanded)
                    : expanded;
    }

private:
    // The text that replaces the #include, if any does.
    std::optional<std::string> follow(const fs::path& from, const std::string& spelling, bool inlining) {
        const bool quoted = spelling.starts_with('"');
        const std::size_t end = spelling.find(quoted ? '"' : '>', 1);
        if ((!quoted && !spelling.starts_with('<')) || end == std::string::npos) {
            return std::nullopt;
        }
        const std::string name = spelling.substr(1, end - 1);
        if (open_.size() > deepest_include || (inlining && ++followed_ > most_headers)) {
            throw Error("read " + from.string(),
                        fmt::format("there are over {} includes, or they nest over {} deep", most_headers,
                                    deepest_include),
                        "Move the headers to a folder of their own, and name that with -I.");
        }
        std::error_code absent;
        const fs::path beside = from.parent_path() / name;
        const bool is_beside = quoted && fs::is_regular_file(beside, absent);
        if (is_beside && inlining) {
            // One that includes itself must have a guard, which would leave nothing of it.
            if (std::ranges::count(open_, fs::weakly_canonical(beside)) > 0) {
                return "";
            }
            const std::string text = read_text(beside);
            checksums[beside.lexically_normal().lexically_proximate(root(from))] = checksum_of(text);
            return line_directive(1, beside) + expand(beside, text, true) + "\n";
        }
        if (is_beside) {
            hash_in_place(beside);
        }
        // All of them, since the points of a sweep can have different folders.
        for (const fs::path& folder : folders_) {
            if (fs::is_regular_file(folder / name, absent)) {
                hash_in_place(folder / name);
            }
        }
        return std::nullopt;
    }

    void hash_in_place(const fs::path& path) {
        if (!hashed_.insert(fs::weakly_canonical(path)).second) {
            return;
        }
        if (hashed_.size() > most_headers) {
            throw Error("read " + path.string(),
                        fmt::format("the source includes over {} headers", most_headers));
        }
        const std::string text = read_file(path, source_limit_bytes);
        library_checksums += checksum_of(text);
        expand(path, text, false);
    }

    const fs::path& root(const fs::path& from) {
        return root_ ? *root_ : root_.emplace(from.parent_path().lexically_normal());
    }

    std::vector<fs::path> folders_;
    std::optional<fs::path> root_;  // the source's folder
    std::vector<fs::path> open_;
    std::set<fs::path> hashed_;
    std::map<fs::path, std::size_t> guards_;
    std::size_t followed_ = 0;
};

}  // namespace

std::string line_directive(std::size_t line, const fs::path& file) {
    std::string name = file.filename();
    std::ranges::replace_if(name, boost::is_any_of("\"\\\n"), '_');
    return fmt::format("#line {} \"{}\"\n", line, name);
}

Source read_source(const fs::path& path, const std::string& options) {
    const std::string text = read_text(path);
    HeaderWalk walk(include_folders(options));
    Source source{walk.expand(path, text, true), checksum_of(text), std::move(walk.checksums)};
    if (!walk.library_checksums.empty()) {
        source.text += fmt::format(
            "\n// {}\n", source.header_checksums["of -I folders"] = checksum_of(walk.library_checksums));
    }
    return source;
}

}  // namespace tickproof::user
