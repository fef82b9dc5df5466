"""Conway's Game of Life. To run it on NumPy, change the import and nothing else."""

import cgpuarray as np

board = np.zeros((12, 24), dtype=np.uint8)
board[1:4, 1:4] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]

for _ in range(20):
    columns = board + np.roll(board, 1, axis=0) + np.roll(board, -1, axis=0)
    block = columns + np.roll(columns, 1, axis=1) + np.roll(columns, -1, axis=1)
    board[...] = (block == 3) | ((block == 4) & (board == 1))

for row in board.tolist():
    print("".join(".#"[cell] for cell in row))
