import { miniLm } from '../inference/support/reference.js';
import { serve } from '../serve/server.js';
import { testPage } from './support/page.js';

const { host } = new URL((await serve(miniLm)).url);

testPage('docs/serving.md', {
  examples: {
    'kernelpact serve': {
      replace: { '# add': '--device host --port 0 >log & #' },
      after: 'until grep -qs Serving log; do kill -0 $!; sleep 0.1; done; kill $!; wait $!',
    },
    curl: { replace: { 'localhost:8080': `--noproxy '*' ${host}` } },
    OpenAI: { replace: { '127.0.0.1:8080': host } },
  },
});
