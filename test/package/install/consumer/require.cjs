require('./job.cjs')(
  require('kernelpact'),
  require('kernelpact/testing'),
  require('kernelpact/inference'),
  require('node:worker_threads'),
);
