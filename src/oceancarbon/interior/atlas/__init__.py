"""The six inputs on one grid, from the files of a climatological atlas."""
