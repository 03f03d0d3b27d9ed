#include "cli/completion.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "system/shell.hpp"

namespace tickproof {
namespace {

std::vector<const CommandHelp*> with_descendants(const CommandHelp& program) {
    std::vector<const CommandHelp*> all = program.descendants();
    all.insert(all.begin(), &program);
    return all;
}

std::string function_name(const CommandHelp& command) {
    return fmt::format("_{}", fmt::join(command.words, "_"));
}

constexpr std::string_view bash_script =
    R"sh(# Completion of tickproof for bash, from `tickproof completion bash`.
_tickproof() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
    local command=_tickproof word words='' flags='' paths=''
    COMPREPLY=()
    # Bash splits --flag=value into three words.
    if [[ $current == = ]]; then
        current=''
    elif [[ $previous == = ]]; then
        previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    fi
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD - 1}}"; do
        case ${{command}}_$word in
        {commands}) command+=_$word ;;
        *_--)
            compopt -o default
            [[ $previous == -- && $current != */* ]] && mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return 0
            ;;
        esac
    done
    case "$command $previous" in
{cases}    esac
    if [[ -n $flags && ($current == -* || -z $words$paths) ]]; then
        words=$flags
    elif [[ -n $paths ]]; then
        compopt -o "$paths"
    fi
    # In a list with commas, only the last item is completed.
    word=${{current##*,}}
    mapfile -t COMPREPLY < <(compgen -P "${{current%"$word"}}" -W "$words" -- "$word")
}}
complete -F _tickproof tickproof
)sh";

std::string bash_words(const char* variable, const std::vector<std::string>& words) {
    return words.empty() ? ""
                         : fmt::format(" {}={}", variable, shell_word(fmt::to_string(fmt::join(words, " "))));
}

std::string bash_offer(const OptionHelp& option) {
    constexpr std::array paths{"", " paths=default", " paths=dirnames"};
    return bash_words("words", option.choices) + paths.at(static_cast<std::size_t>(option.path));
}

// One case for each option that takes a value, and a last for any other place.
std::string bash_cases(const CommandHelp& command) {
    std::string cases;
    std::string arguments;
    std::vector<std::string> flags;
    for (const OptionHelp& option : command.options) {
        arguments += option.flags.empty() ? bash_offer(option) : "";
        for (const std::string& flag : option.flags) {
            flags.push_back(flag);
            if (!option.value.empty() && !option.value_optional) {
                cases += fmt::format("    '{} {}'){} ;;\n", function_name(command), flag, bash_offer(option));
            }
        }
    }
    std::vector<std::string> names;
    names.reserve(command.commands.size());
    for (const CommandHelp& own : command.commands) {
        names.push_back(own.words.back());
    }
    return fmt::format("{}    '{} '*){}{}{} ;;\n", cases, function_name(command), bash_words("flags", flags),
                       bash_words("words", names), arguments);
}

std::string zsh_text(std::string text) {
    for (const std::string special : {"\\", "[", "]", ":"}) {
        boost::replace_all(text, special, "\\" + special);
    }
    return text;
}

std::string zsh_offer(const OptionHelp& option) {
    constexpr std::array paths{" ", "_files", "_files -/"};
    const std::string choices = zsh_text(shell_line(option.choices));
    return fmt::format(":{}:{}", zsh_text(option.value),
                       choices.empty()     ? paths.at(static_cast<std::size_t>(option.path))
                       : option.repeatable ? "_sequence compadd - " + choices
                                           : "(" + choices + ")");
}

// The arguments of _arguments.
std::vector<std::string> zsh_specifications(const CommandHelp& command) {
    std::vector<std::string> specifications;
    for (const OptionHelp& option : command.options) {
        const std::string times = option.repeatable ? "*" : "";
        if (option.flags.empty()) {
            specifications.push_back(command.runs_a_command ? "*:::command: _normal"
                                                            : times + zsh_offer(option));
        }
        for (const std::string& flag : option.flags) {
            const bool bare = option.value.empty();
            const char* joint = flag.starts_with("--") ? "=" : "+";
            specifications.push_back(
                fmt::format("{}{}{}[{}]{}{}", times, flag, bare ? "" : joint, zsh_text(option.description),
                            option.value_optional ? ":" : "", bare ? "" : zsh_offer(option)));
        }
    }
    if (!command.commands.empty()) {
        specifications.insert(specifications.end(), {":command:->command", "*::option:->option"});
    }
    return specifications;
}

constexpr std::string_view zsh_dispatch = R"sh(    case $state in
    command)
        local -a names=({names}
        )
        _describe command names
        ;;
    option) (($+functions[{function}_$words[1]])) && {function}_$words[1] ;;
    esac
)sh";

std::string zsh_function(const CommandHelp& command) {
    std::string text = fmt::format(
        "{}() {{\n    local context state state_descr line\n    local -A opt_args\n    _arguments -S",
        function_name(command));
    for (const std::string& specification : zsh_specifications(command)) {
        text += " \\\n        " + shell_word(specification);
    }
    std::string names;
    for (const CommandHelp& own : command.commands) {
        names += "\n            " + shell_word(own.words.back() + ":" + own.description);
    }
    const std::string dispatch =
        fmt::format(zsh_dispatch, fmt::arg("names", names), fmt::arg("function", function_name(command)));
    return fmt::format("{}{}}}\n\n", text, names.empty() ? "\n" : " && return\n" + dispatch);
}

}  // namespace

std::string bash_completion(const CommandHelp& program) {
    std::vector<std::string> commands;
    for (const CommandHelp* command : program.descendants()) {
        commands.push_back(function_name(*command));
    }
    std::string cases;
    for (const CommandHelp* command : with_descendants(program)) {
        cases += bash_cases(*command);
    }
    return fmt::format(bash_script, fmt::arg("commands", fmt::to_string(fmt::join(commands, " | "))),
                       fmt::arg("cases", cases));
}

std::string zsh_completion(const CommandHelp& program) {
    std::string text =
        "#compdef tickproof\n# Completion of tickproof for zsh, from `tickproof completion zsh`.\n\n";
    for (const CommandHelp* command : with_descendants(program)) {
        text += zsh_function(*command);
    }
    return text +
           "# The file is either loaded by the first completion, or sourced.\n"
           "if [[ $funcstack[1] == _tickproof ]]; then _tickproof \"$@\"; else compdef _tickproof tickproof; "
           "fi\n";
}

}  // namespace tickproof
