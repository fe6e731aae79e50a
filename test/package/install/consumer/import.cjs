Promise.all([
  import('kernelpact'),
  import('kernelpact/testing'),
  import('kernelpact/inference'),
  import('node:worker_threads'),
]).then((modules) => require('./job.cjs')(...modules));
