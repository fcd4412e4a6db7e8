/* Contact managers, which choose the response for two models. All that could be chosen are made on loading. */
#include "response.h"

typedef struct rule {
    bool *matches[2]; /* by model */
    const abut_component *response;
} rule;

typedef struct manager {
    const char *response, *parameters, *rule_text, *variables;
    const abut_component *usual;
    const abut_component **of_model; /* by model: its contactResponse, or NULL */
    ABUT_ARRAY(rule) rules;
    abut_components responses; /* one for each description, so that equal ones are the same component */
    abut_hash_map by_text;
} manager;

static const abut_component *response_for(manager *self, const abut_component *owner, const char *attribute,
                                          const char *text)
{
    const uint32_t index =
        abut_hash_map_add(&self->by_text, abut_hash(0, text, strlen(text)), (uint32_t)self->responses.count);
    if (index == self->responses.count)
        ABUT_PUSH(self->responses, NULL);
    if (!self->responses.at[index])
        self->responses.at[index] = abut_spawn(owner, attribute, ABUT_RESPONSE_ID, text);
    return self->responses.at[index];
}

/* Replaces each $name$ by the attribute of that name. NULL after an error. */
static const char *substitute(const abut_component *component, const char *attribute, const char *text)
{
    const manager *self = component->self;
    const char *done = "";
    for (const char *start = NULL; self->variables && (start = strchr(text, '$'));) {
        const abut_word name = {start + 1, strcspn(start + 1, "$")};
        const char *value = abut_written(component, abut_format("%.*s", ABUT_WORD(name)));
        if (!name.at[name.length] || !value || !abut_word_among(name, self->variables)) {
            abut_error(component, attribute,
                       "'$%.*s$' has no value; list the name in `variables`, and give it as an attribute",
                       ABUT_WORD(name));
            return NULL;
        }
        done = abut_format("%s%.*s%s", done, (int)(start - text), text, value);
        text = name.at + name.length + 1;
    }
    return abut_format("%s%s", done, text);
}

static const abut_component *resolve(const abut_component *component, const char *attribute, const char *text)
{
    text = substitute(component, attribute, text);
    return text ? response_for(component->self, component, attribute, text) : NULL;
}

/* Warns of two models that name different responses: they get the manager's own, so neither's parameters count. Each
 * model is checked against the first that names each response. */
static void check_choices(const manager *self, abut_model *const *models, size_t count)
{
    abut_indices firsts = {0};
    abut_hash_map seen = {0};
    for (uint32_t m = 0; m < count && !self->rule_text; m++) {
        for (size_t k = 0; k < firsts.count && self->of_model[m]; k++) {
            const uint32_t other = firsts.at[k];
            if (self->of_model[other] != self->of_model[m] && strchr(models[m]->response, '?') &&
                abut_models_may_collide(models[other], models[m]))
                abut_warn(models[m]->component, "contactResponse",
                          "%s names another response, so the two meet by the manager's own, and neither's parameters "
                          "count; name the same, or use RuleBasedContactManager",
                          abut_path(models[other]->component));
        }
        if (self->of_model[m] && abut_hash_map_add(&seen, (uintptr_t)self->of_model[m], m) == m)
            ABUT_PUSH(firsts, m);
    }
    abut_free(firsts.at);
    abut_hash_map_free(&seen);
}

static bool plain_finish(abut_component *component)
{
    manager *self = component->self;
    bool done = true;
    /* The two may be written in different files. Once the name is known, a fault lies in the parameters. */
    const bool known = *self->parameters && abut_type_find(abut_scene_context(component->scene), self->response);
    if (*self->response)
        self->usual = resolve(component, known ? "responseParams" : "response",
                              abut_format("%s%s%s", self->response,
                                          !*self->parameters            ? ""
                                          : strchr(self->response, '?') ? "&"
                                                                        : "?",
                                          self->parameters));
    else
        abut_error(component, NULL, "it names no response; add response=\"PenalityContactForceField\", or another");

    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    self->of_model = ABUT_NEW(const abut_component *, count);
    for (size_t m = 0; m < count; m++)
        if (models[m]->response && *models[m]->response) {
            self->of_model[m] = response_for(self, models[m]->component, "contactResponse", models[m]->response);
            done &= self->of_model[m] != NULL;
        }
    check_choices(self, models, count);
    return done && self->usual;
}

/* Responses are made on loading, so an edit that adds a model with its own needs a reload. */
static bool plain_changed(abut_component *component, const abut_changes *changes)
{
    manager *self = component->self;
    if (changes->phase == ABUT_APPLIED)
        self->of_model =
            (const abut_component **)abut_changes_reorder(changes, (void *)self->of_model, sizeof *self->of_model);
    for (size_t m = 0; m < changes->added_model_count; m++)
        if (changes->added_models[m]->response && *changes->added_models[m]->response)
            return false;
    return true;
}

static const abut_component *plain_choose(const void *data, const abut_model *a, const abut_model *b)
{
    const manager *self = data;
    const abut_component *first = self->of_model[a->index], *second = self->of_model[b->index];
    if (first && second && first != second)
        return self->usual;
    return first ? first : second ? second : self->usual;
}

/* The models that a name, a group's number or * stands for. */
static bool *models_matching(const abut_component *component, abut_word pattern)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    int64_t group = 0;
    const bool by_group = abut_word_integer(pattern, &group);
    bool *matches = ABUT_NEW(bool, count), any = false;
    for (size_t m = 0; m < count; m++) {
        matches[m] = abut_word_is(pattern, "*") || (!by_group && abut_word_is(pattern, models[m]->component->name));
        for (size_t k = 0; by_group && k < models[m]->groups.count; k++)
            matches[m] |= models[m]->groups.at[k] == (double)group;
        any |= matches[m];
    }
    if (!any)
        abut_warn(component, "rules", "the rule for '%.*s' has no effect, since no model has that %s; correct it",
                  ABUT_WORD(pattern), by_group ? "group" : "name");
    return matches;
}

static bool rules_finish(abut_component *component)
{
    manager *self = component->self;
    bool done = plain_finish(component);
    const char *cursor = self->rule_text;
    for (abut_word words[3]; abut_word_next(&cursor, &words[0]);) {
        if (!abut_word_next(&cursor, &words[1]) || !abut_word_next(&cursor, &words[2])) {
            abut_warn(component, "rules",
                      "the rule '%.60s' is incomplete and has no effect; write each as MODEL MODEL RESPONSE",
                      words[0].at);
            break;
        }
        const rule added = {{models_matching(component, words[0]), models_matching(component, words[1])},
                            resolve(component, "rules", abut_format("%.*s", (int)words[2].length, words[2].at))};
        ABUT_PUSH(self->rules, added);
        done &= added.response != NULL;
    }
    return done;
}

static const abut_component *rules_choose(const void *data, const abut_model *a, const abut_model *b)
{
    const manager *self = data;
    if (self->of_model[a->index] || self->of_model[b->index])
        return self->of_model[a->index] ? self->of_model[a->index] : self->of_model[b->index];
    for (size_t k = 0; k < self->rules.count; k++) {
        bool *const *matches = self->rules.at[k].matches;
        if ((matches[0][a->index] && matches[1][b->index]) || (matches[0][b->index] && matches[1][a->index]))
            return self->rules.at[k].response;
    }
    return self->usual;
}

static const abut_attribute plain_attributes[] = {
    {"response", ABUT_FIELD(manager, response), NULL, NULL, "The name of the response", .flags = ABUT_NAMES,
     .choices = ABUT_RESPONSE_ID, .old_initial = "PenalityContactForceField"},
    {"responseParams", ABUT_FIELD(manager, parameters), NULL, NULL, .help = "Its attributes, as a=1&b=2"},
    {0},
};

static const abut_attribute rule_attributes[] = {
    {.include = plain_attributes},
    {"rules", ABUT_FIELD(manager, rule_text), NULL, NULL,
     .help =
         "Triples X Y RESPONSE, where X and Y are each a model's name, a group's number or *; the first match counts",
     .flags = ABUT_NAMES, .choices = ABUT_RESPONSE_ID},
    {"variables", ABUT_FIELD(manager, variables), NULL, NULL,
     .help = "Further attributes, which $NAME$ stands for in responses"},
    {0},
};

const abut_component_type plain_manager_type = {
    .name = "CollisionResponse",
    .help = "Gives every pair of models one response, unless their contactResponse asks for another",
    .old_names = "DefaultContactManager",
    .interface_id = ABUT_CONTACT_MANAGER_ID,
    .functions = &(const abut_contact_manager){sizeof(abut_contact_manager), plain_choose},
    .self_size = sizeof(manager),
    .attributes = plain_attributes,
    .finish = plain_finish,
    .changed = plain_changed,
};

const abut_component_type rule_manager_type = {
    .name = "RuleBasedContactManager",
    .help = "Chooses by a model's contactResponse, else by the first rule that matches, else gives its own response",
    .old_names = "RuleBasedCollisionResponse",
    .interface_id = ABUT_CONTACT_MANAGER_ID,
    .functions = &(const abut_contact_manager){sizeof(abut_contact_manager), rules_choose},
    .self_size = sizeof(manager),
    .attributes = rule_attributes,
    .declares = "variables",
    .finish = rules_finish,
};
