import * as threads from 'node:worker_threads';
import * as core from 'kernelpact';
import * as inference from 'kernelpact/inference';
import * as testing from 'kernelpact/testing';
import job from './job.cjs';

job(core, testing, inference, threads);
