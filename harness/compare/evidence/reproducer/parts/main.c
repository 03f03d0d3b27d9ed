int main(int argc, char** argv) {
    if (argc > 1 ? !open_device(argv[1]) : !open_device(recorded_device) && !open_device("")) {
        fputs("There is no such device.\n", stderr);
        return 2;
    }
    const int wrong = is_wrong();
    puts(wrong ? "The driver is wrong." : "The driver is right.");
    return wrong;
}
