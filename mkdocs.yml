site_name: Datajoust
site_description: Host machine-learning challenges in which the model is fixed and people compete on the data.
strict: true
use_directory_urls: false  # so that links work in a folder that is opened without a server

theme:
  name: readthedocs
  highlightjs: false  # It would come from another host.
  navigation_depth: 2
extra_css: [style.css]
markdown_extensions:
  - codehilite: {guess_lang: false, noclasses: true}
  - toc: {permalink: true}

hooks: [docs/hooks/reference.py, docs/hooks/root_pages.py]
exclude_docs: hooks/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/participant.md
      - tutorials/organizer.md
  - Compete:
      - how-to/work-in-python.md
      - how-to/submit-a-container.md
      - reference/rules.md
      - reference/submissions.md
      - reference/leaderboards.md
      - reference/discussion.md
  - Make a challenge:
      - how-to/prepare-data.md
      - how-to/bring-a-model.md
      - reference/challenge-yaml.md
  - Run it:
      - how-to/run-a-challenge.md
      - how-to/run-from-a-script.md
      - how-to/run-a-course.md
      - how-to/undo-a-mistake.md
      - how-to/add-your-own-workers.md
      - how-to/use-webhooks.md
  - Finish it:
      - how-to/finish-a-round.md
      - how-to/publish-the-results.md
      - reference/exports.md
  - Games:
      - reference/benchmarks.md
      - reference/valuation.md
      - reference/test-creation.md
      - reference/time-to-accuracy.md
      - reference/prompting.md
  - Models and scores:
      - reference/objectives.md
      - reference/subgroups.md
      - reference/networks.md
      - reference/language.md
      - reference/long-jobs.md
  - Run a site:
      - how-to/deploy.md
      - how-to/operate.md
      - reference/settings.md
      - reference/security.md
      - reference/performance.md
  - Interfaces:
      - reference/commands.md
      - reference/api.md
  - Develop:
      - how-to/add-a-benchmark.md
      - contributing.md
      - changelog.md
