#include "lab/store/layout.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "model/error.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof::layout {

namespace fs = std::filesystem;

std::string folder_name(std::string_view text) {
    std::string name;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool plain =
            std::isalnum(byte) != 0 || letter == '_' || (!name.empty() && (letter == '.' || letter == '-'));
        name += plain ? std::string(1, letter) : fmt::format("+{:02X}", byte);
    }
    return name.empty() ? "+" : name;
}

std::optional<std::string> text_of_folder(std::string_view name) {
    std::string text;
    for (std::size_t at = 0; at < name.size(); ++at) {
        if (name[at] != '+') {
            text += name[at];
        } else if (at + 2 < name.size()) {
            unsigned char byte = 0;
            std::from_chars(name.data() + at + 1, name.data() + at + 3, byte, 16);
            text += static_cast<char>(byte);
            at += 2;
        }
    }
    return folder_name(text) == name ? std::optional(text) : std::nullopt;
}

std::string stamp_of(const std::string& when) {
    const std::optional<std::time_t> time = parse_utc(when);
    if (!time || utc_text(*time) != when) {
        throw Error("date a night", "\"" + when + "\" is not a time like 2027-03-31T02:00:00Z",
                    "Use an undamaged run.");
    }
    return fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(*time));
}

std::string NightName::text() const {
    return number == 1 ? stamp : fmt::format("{}-{:04}", stamp, number);
}

std::optional<NightName> parse_night_name(const std::string& name) {
    NightName parsed{.stamp = name.substr(0, name.find('-'))};
    if (parsed.stamp.size() < name.size()) {
        std::from_chars(name.data() + parsed.stamp.size() + 1, name.data() + name.size(), parsed.number);
    }
    std::tm unused{};
    const char* rest = strptime(parsed.stamp.c_str(), "%Y%m%dT%H%M%SZ", &unused);
    return rest != nullptr && *rest == '\0' && parsed.text() == name ? std::optional(parsed) : std::nullopt;
}

std::string start_mark(const std::string& latest_id) {
    return "after-" + latest_id;
}

std::vector<std::string> names_in(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure); entry != end(entry); entry.increment(failure)) {
        if (std::string name = entry->path().filename(); !name.starts_with('.')) {
            names.push_back(std::move(name));
        }
    }
    if (failure && failure != std::errc::no_such_file_or_directory && failure != std::errc::not_a_directory) {
        throw Error("read " + folder.string(), failure.message(), "Check the folder's permissions.");
    }
    std::ranges::sort(names);
    return names;
}

void flush(const fs::path& file_or_folder) {
    const Descriptor file(open(file_or_folder.c_str(), O_RDONLY | O_CLOEXEC));
    // Some network file systems have no fsync for folders.
    if (!file.valid() || (fsync(file.get()) != 0 && errno != EINVAL)) {
        throw Error("write " + file_or_folder.string(), last_error(), store_remedy);
    }
}

void make_folders(const fs::path& folder) {
    if (present(folder)) {
        return;
    }
    make_folders(folder.parent_path());
    std::error_code failure;
    fs::create_directory(folder, failure);
    if (failure) {
        throw Error("create " + folder.string(), failure.message(), store_remedy);
    }
    flush(folder.parent_path());
}

void write_record(const fs::path& path, std::string_view content) {
    make_folders(path.parent_path());
    replace_file(path, content);
    flush(path.parent_path());
}

bool make_mark(const fs::path& path) {
    make_folders(path.parent_path());
    if (!Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)).valid()) {
        if (errno == EEXIST) {
            return false;
        }
        throw Error("write " + path.string(), last_error(), store_remedy);
    }
    flush(path.parent_path());
    return true;
}

std::uintmax_t discard(const fs::path& path) {
    std::uintmax_t bytes = 0;
    std::error_code failure;
    const fs::file_status status = fs::symlink_status(path, failure);
    if (fs::is_directory(status)) {
        for (const std::string& name : names_in(path)) {
            bytes += discard(path / name);
        }
    } else if (fs::is_regular_file(status)) {
        const std::uintmax_t size = fs::file_size(path, failure);
        bytes = failure ? 0 : size;
    }
    fs::remove_all(path, failure);
    if (failure && present(path)) {
        throw Error("remove " + path.string(), failure.message(), "Check the folder's permissions.");
    }
    return bytes;
}

}  // namespace tickproof::layout
