// Counts the ways to tile a 6 x 10 board with the twelve pentominoes: a recursive search with one
// OpenMP task for each move near its root.
//
//     cc -O2 -g -fopenmp puzzle.c -o puzzle
//     ompscope record -- ./puzzle 12    # a task for every move: far too fine
//     ompscope record -- ./puzzle 3     # tasks for the first three moves
//
// A second argument gives a narrower board, 3, 4 or 5 cells wide, which has fewer tilings.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIECES = 12, PIECE_CELLS = 5, CELLS = PIECES * PIECE_CELLS, ORIENTATIONS = 8 };

// The cells of each piece, as row and column digits.
static const char *const shapes[PIECES] = {
    "0102101121", "0010203040", "0010203031", "0111202130", "0001101120", "0001021121",
    "0002101112", "0010202122", "0010112122", "0110111221", "0110112131", "0001112122",
};

// The ways to lay one piece with its first cell on one square, as sets of squares.
struct moves {
    int count;
    uint64_t squares[ORIENTATIONS];
};

static struct moves moves[CELLS][PIECES];
static int width = 6, task_depth = 12;

// Gives no squares if the piece sticks out.
static uint64_t lay_piece(const char *shape, int orientation, int square)
{
    int rows[PIECE_CELLS], columns[PIECE_CELLS], first = 0;
    for (int cell = 0; cell < PIECE_CELLS; cell++) {
        int turned = orientation & 1;
        rows[cell] = (shape[2 * cell + turned] - '0') * (orientation & 2 ? -1 : 1);
        columns[cell] = (shape[2 * cell + !turned] - '0') * (orientation & 4 ? -1 : 1);
        if (rows[cell] * CELLS + columns[cell] < rows[first] * CELLS + columns[first])
            first = cell;
    }
    uint64_t squares = 0;
    for (int cell = 0; cell < PIECE_CELLS; cell++) {
        int row = square / width + rows[cell] - rows[first];
        int column = square % width + columns[cell] - columns[first];
        if (column < 0 || column >= width || row >= CELLS / width)
            return 0;
        squares |= 1ULL << (row * width + column);
    }
    return squares;
}

static void list_moves(int square, int piece)
{
    struct moves *list = &moves[square][piece];
    for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
        uint64_t squares = lay_piece(shapes[piece], orientation, square);
        bool is_new = squares != 0;
        for (int at = 0; at < list->count; at++)
            is_new &= list->squares[at] != squares;
        if (is_new)
            list->squares[list->count++] = squares;
    }
}

// Fills the first free square in every possible way.
static int find_moves(uint64_t board, unsigned unused, uint64_t *boards, unsigned *left)
{
    const struct moves *here = moves[__builtin_ctzll(~board)];
    int count = 0;
    for (unsigned rest = unused; rest; rest &= rest - 1) {
        int piece = __builtin_ctz(rest);
        for (int at = 0; at < here[piece].count; at++) {
            if (here[piece].squares[at] & board)
                continue;
            boards[count] = board | here[piece].squares[at];
            left[count++] = unused & ~(1U << piece);
        }
    }
    return count;
}

static long solve(uint64_t board, unsigned unused, int depth)
{
    if (!unused)
        return 1;
    uint64_t boards[PIECES * ORIENTATIONS];
    unsigned left[PIECES * ORIENTATIONS];
    long found[PIECES * ORIENTATIONS], tilings = 0;
    int count = find_moves(board, unused, boards, left);
    if (depth < task_depth) {
        for (int move = 0; move < count; move++) {
#pragma omp task shared(boards, left, found)
            found[move] = solve(boards[move], left[move], depth + 1);
        }
#pragma omp taskwait
    } else {
        for (int move = 0; move < count; move++)
            found[move] = solve(boards[move], left[move], depth + 1);
    }
    for (int move = 0; move < count; move++)
        tilings += found[move];
    return tilings;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        task_depth = atoi(argv[1]);
    if (argc > 2)
        width = atoi(argv[2]);
    if (width < 3 || width > 6) {
        fputs("usage: puzzle [TASK_DEPTH [WIDTH from 3 to 6]]\n", stderr);
        return 2;
    }
    for (int square = 0; square < CELLS; square++)
        for (int piece = 0; piece < PIECES; piece++)
            list_moves(square, piece);

    long tilings = 0;
#pragma omp parallel
#pragma omp single
    tilings = solve(0, (1U << PIECES) - 1, 0);

    // Each is found four times: turned and mirrored.
    printf("%ld tilings of %d x %d\n", tilings / 4, width, CELLS / width);
    return 0;
}
