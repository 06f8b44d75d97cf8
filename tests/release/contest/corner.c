// A program for Pac-Man: its first pac heads for a corner.
#include <stdio.h>
#include <stdlib.h>

static char line[256];

static void next_line(void) {
    if (!fgets(line, sizeof line, stdin)) exit(0);
}

static void skip_counted_lines(void) {
    next_line();
    for (int left = atoi(line); left > 0; left--) next_line();
}

int main(void) {
    int height;
    next_line();
    sscanf(line, "%*d %d", &height);
    while (height--) next_line();
    for (;;) {
        next_line();
        skip_counted_lines();
        skip_counted_lines();
        puts("MOVE 0 1 1");
        fflush(stdout);
    }
}
